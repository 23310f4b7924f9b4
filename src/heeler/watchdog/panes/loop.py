"""`heeler tmux`: looks at the panes, and judges and alerts for their sessions whether or not a watchdog runs."""

import os
import time
from collections.abc import Callable
from contextlib import closing

from heeler.config.layers import Config
from heeler.errors import HeelerError
from heeler.sources.tmux import Gone
from heeler.watchdog.locks import Busy
from heeler.watchdog.loop import LAST_WORDS
from heeler.watchdog.panes.watch import Watch
from heeler.watchdog.responder import Responder
from heeler.watchdog.schedule import Schedule
from heeler.watchdog.step import Judged, Stepper

STATES_KEPT = 2000


class PaneLoop:
    def __init__(
        self, watch: Watch, config: Config, announce: Callable[[Judged], None], complain: Callable[[str], None]
    ) -> None:
        self._watch, self._announce, self._complain = watch, announce, complain
        self._stepper = Stepper(config, patience=0.05)
        self._responder = Responder(config, complain)
        self._schedule = Schedule()
        self._pending: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._states: dict[str, tuple[str, str]] = {}
        self._fault = ""

    def run(self, ready: Callable[[], None]) -> None:
        with closing(self._stepper), self._watch.exclusively():
            ready()
            try:
                while True:
                    self._cycle()
                    time.sleep(self._watch.pause)
            finally:
                self._schedule.save_all()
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
        runs = self._watch.runs
        # Hooks write to some of these logs too.
        grown = {log for log in runs if os.path.exists(log) and os.path.getsize(log) != self._sizes.get(log)}
        due, self._pending = {*self._pending, *self._watch.take_written(), *grown}, set()
        self._sizes = {log: size for log, size in self._sizes.items() if log in runs}
        for log in due | set(self._schedule.take_due(time.monotonic())):
            try:
                self._step(log)
            except (Busy, OSError):
                self._schedule.drop(log)
                self._pending.add(log)
        self._responder.ping()

    def _step(self, log: str) -> None:
        if not os.path.exists(log):
            self._schedule.drop(log)
            return
        judged = self._stepper.step(self._schedule.progress_of(log))
        self._sizes[log] = judged.progress.tail.offset
        state = (judged.verdict.status, judged.verdict.action)
        if self._states.pop(log, None) != state:
            self._announce(judged)
        self._states[log] = state
        if len(self._states) > STATES_KEPT:
            del self._states[next(iter(self._states))]
        self._responder.consider(judged)
        self._schedule.keep(judged, owes_more=self._responder.expects_more(judged))
