from contextlib import closing

import pytest

from tests.support.receivers import Mailbox, Webhook


@pytest.fixture
def webhook(machine):
    with closing(Webhook()) as receiver:
        machine.configure(receiver.table())
        yield receiver


@pytest.fixture
def mailbox():
    with closing(Mailbox()) as server:
        yield server
