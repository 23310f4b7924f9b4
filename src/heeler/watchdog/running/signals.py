"""Signals to heeler go on to the command. Those that ask for an end are remembered."""

import signal
import time
from types import FrameType

from heeler.sources.command.child import Child

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
PASSED_ON = (signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH, signal.SIGCONT)
FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT, signal.SIGWINCH)
# The time that the command gets to leave by itself.
GRACE = 5.0


class Signals:
    def __init__(self) -> None:
        self.child: Child | None = None
        self.received: int | None = None
        self.was_suspended = False
        self._deadline = 0.0
        for number in (*ENDING, *PASSED_ON):
            if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._receive)

    @property
    def is_overdue(self) -> bool:
        return self.received is not None and time.monotonic() >= self._deadline

    def attach(self, child: Child | None) -> None:
        self.child = child
        if child and self.received:
            child.send(self.received)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        child = self.child
        self.was_suspended |= number == signal.SIGCONT
        if child and child.shares_keyboard and number in FROM_THE_KEYBOARD:
            return  # the terminal has sent it to the command too, which may well go on
        if number in ENDING:
            self._deadline = 0.0 if self.received else time.monotonic() + GRACE
            self.received = self.received or number
        if child:
            child.send(number)
