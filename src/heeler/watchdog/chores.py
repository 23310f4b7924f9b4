import time
from collections.abc import Callable


class Chores:
    """Recurring work. Each chore returns the seconds until it is due again."""

    def __init__(self, *chores: Callable[[], float]) -> None:
        self._due = dict.fromkeys(chores, 0.0)

    @property
    def next_due(self) -> float:
        return min(self._due.values())

    def do_due(self) -> None:
        for chore, due in self._due.items():
            if due <= time.monotonic():
                self._due[chore] = chore() + time.monotonic()
