import tempfile
from pathlib import Path

import pytest

from tests.support.fleet import ADMIN, ALPHA, BETA, Edge, Runtime
from tests.support.machine import Machine


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    started = Runtime(tmp_path_factory.mktemp("edge"))
    yield started
    started.close()


@pytest.fixture
def edge(runtime, model):
    made = Edge(runtime, UPSTREAMS={"model": model.url})
    yield made
    made.close()


@pytest.fixture
def alpha(machine, edge):
    machine.configure(edge.table(ALPHA, host="alpha"))
    return machine


@pytest.fixture
def desk(tools, edge):
    """A second machine, whose user is the admin."""
    with tempfile.TemporaryDirectory(prefix="m") as folder:
        made = Machine(Path(folder).resolve(), tools)
        made.configure(edge.table(BETA, host="desk", admin_token=ADMIN))
        yield made
        made.close()
