"""From a name on the command line to a verdict."""

import os
import time
from contextlib import closing

from heeler import home
from heeler.cli.shared import complain
from heeler.config.layers import Config
from heeler.errors import HeelerError
from heeler.watchdog import catalog
from heeler.watchdog.judged import Judged
from heeler.watchdog.locks import Busy
from heeler.watchdog.step import Stepper


def judge_named(name: str | None, config: Config, write: bool) -> list[Judged]:
    """A file that heeler did not write is judged as of now, and left as it is."""
    log = catalog.resolve_or_latest(name)
    if os.path.dirname(log) != home.path("sessions"):
        from heeler.sources.files import is_log
        from heeler.watchdog.replay import Replayer

        if not is_log(log):
            with closing(Replayer(config, complain)) as replayer:
                return replayer.replay(log, time.time())
    with closing(Stepper(config, write and os.access(log, os.W_OK))) as stepper:
        try:
            judged = stepper.visit(log)
        except Busy:
            raise HeelerError(f"another process has held {log} for {stepper.patience:.0f} s: try again") from None
        for fault in stepper.ignoring.faults:
            complain(fault)
    return [judged]
