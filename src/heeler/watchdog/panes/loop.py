"""`heeler tmux`: looks at the panes, and judges and alerts for their sessions whether or not a watchdog runs."""

import os
import time
from collections.abc import Callable
from contextlib import closing

from heeler.config.layers import Config
from heeler.errors import HeelerError
from heeler.judge import stall
from heeler.sources.tmux import Gone
from heeler.watchdog import progress
from heeler.watchdog.locks import Busy
from heeler.watchdog.loop import LAST_WORDS
from heeler.watchdog.panes.watch import INTERVAL, Watch
from heeler.watchdog.responder import Responder
from heeler.watchdog.step import Judged, Stepper

SLOWEST_STEP = 15.0


class PaneLoop:
    def __init__(
        self, watch: Watch, config: Config, announce: Callable[[Judged], None], complain: Callable[[str], None]
    ) -> None:
        self._watch, self._announce, self._complain = watch, announce, complain
        self._stepper = Stepper(config, patience=0.05)
        self._responder = Responder(config, complain)
        self._judged: dict[str, Judged] = {}
        self._due: dict[str, float] = {}
        self._fault = ""

    def run(self, ready: Callable[[], None]) -> None:
        with closing(self._stepper), self._watch.exclusively():
            ready()
            try:
                while True:
                    self._cycle()
                    time.sleep(self._watch.pause)
            finally:
                self._responder.finish(LAST_WORDS)

    def _cycle(self) -> None:
        fault = ""
        try:
            self._watch.look()
        except Gone:
            fault = f"the tmux server at {self._watch.server.socket} has gone; waiting for it to come back"
        except Busy:
            pass  # a log that was to be merged; the next look tries again
        except (HeelerError, OSError) as error:
            fault = str(error)
        if fault and fault != self._fault:
            self._complain(fault)
        self._fault = fault
        self._due |= dict.fromkeys(self._watch.take_written(), 0.0)
        for log in [log for log, due in self._due.items() if due <= time.monotonic()]:
            try:
                self._step(log)
            except (Busy, OSError):
                self._judged.pop(log, None)
        self._responder.ping()

    def _step(self, log: str) -> None:
        before = self._judged.pop(log, None)
        if not os.path.exists(log):
            del self._due[log]
            return
        judged = self._stepper.step(before.progress if before else progress.load(log))
        verdict = judged.verdict
        if before is None or (before.verdict.status, before.verdict.action) != (verdict.status, verdict.action):
            self._announce(judged)
        self._responder.consider(judged)
        owes = self._responder.expects_more(judged)
        if owes or log in self._watch.runs:
            self._judged[log] = judged
            self._due[log] = time.monotonic() + (INTERVAL if owes else _time_to_next_step(judged))
        else:
            progress.save(judged.progress)
            del self._due[log]


def _time_to_next_step(judged: Judged) -> float:
    session = judged.progress.session
    if not session.screen.decides or judged.now is None or session.active is None:
        return INTERVAL  # others write to its log
    quiet = judged.now.since(session.active)
    deadlines = (stall.limit(session), session.rules.stall_alerts_after)
    return min([SLOWEST_STEP, *(deadline - quiet for deadline in deadlines if deadline > quiet)])
