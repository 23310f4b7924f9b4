import pytest

from tests.support.machine import scratch_machine
from tests.support.model import Model
from tests.support.server import Server, Upstream


@pytest.fixture(scope="module")
def shared_machine(tools):
    """A server takes seconds to start, so tests that keep to sessions of their own share one."""
    with scratch_machine(tools) as made:
        yield made


@pytest.fixture(scope="module")
def _scripted(shared_machine):
    model = Model()
    yield Server(shared_machine, model.url), model
    model.close()


@pytest.fixture
def scripted(_scripted):
    server, model = _scripted
    model.main.clear()
    model.requests.clear()
    model.tokens.subtract(model.tokens)
    return server, model


@pytest.fixture(scope="module")
def _raw(shared_machine):
    upstream = Upstream(None)
    yield Server(shared_machine, upstream.url), upstream
    upstream.close()


@pytest.fixture
def raw(_raw):
    server, upstream = _raw
    upstream.received.clear()
    upstream.answer = lambda handler: handler.whole(b"{}")
    return server, upstream
