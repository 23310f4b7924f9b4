"""What the commands that act on a session share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from heeler.cli.shared import complain
from heeler.config import layers
from heeler.errors import HeelerError
from heeler.watchdog import catalog
from heeler.watchdog.replay import is_log
from heeler.watchdog.step import Stepper


@contextmanager
def stepping() -> Iterator[Stepper]:
    """A broken config.toml must not keep a person from stopping an agent."""
    try:
        config = layers.load()
    except HeelerError as fault:
        complain(str(fault))
        config = layers.Config()
    with closing(Stepper(config)) as stepper:
        yield stepper


def log_named(name: str | None) -> str:
    if name is None:
        raise HeelerError("name a session (`heeler status` lists them), or give --all")
    log = catalog.resolve(name)
    if not is_log(log):
        raise HeelerError(f"{name} is not one of heeler's logs: `heeler status` lists the sessions")
    return log
