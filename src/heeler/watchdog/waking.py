"""Wakes the watchdog when a log grows. It is only a hint: the watchdog keeps deadlines and sweeps as well."""

import os
import queue
import threading
from types import TracebackType

import watchfiles

from heeler import home
from heeler.watchdog import catalog

CATCH_UP = 60.0


class Waking:
    def __init__(self) -> None:
        self._changed: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Waking":
        home.make_private_dir(home.path("sessions"))
        self._thread.start()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._stop.set()
        self._thread.join(2)

    def wait(self, seconds: float) -> set[str]:
        """The logs that changed; empty after `seconds` of quiet."""
        try:
            changed = {self._changed.get(timeout=max(0.0, seconds))}
        except queue.Empty:
            return set()
        while not self._changed.empty():
            changed.add(self._changed.get())
        return changed

    def _watch(self) -> None:
        folder = home.path("sessions")
        while not self._stop.is_set():
            try:
                watched, caught_up = os.stat(folder), False
                for changes in watchfiles.watch(
                    folder,
                    watch_filter=None,
                    debounce=40,
                    step=20,
                    stop_event=self._stop,
                    recursive=False,
                    yield_on_timeout=True,
                    rust_timeout=1000,
                    raise_interrupt=False,
                ):
                    if not caught_up:  # with what was written before the watch took hold
                        caught_up = True
                        for log in catalog.logs(CATCH_UP):
                            self._changed.put(log)
                    for _, path in changes:
                        if path.endswith(".jsonl"):
                            self._changed.put(os.path.join(folder, os.path.basename(path)))
                    # A folder that was deleted and made again is not watched any more.
                    if (
                        any(not path.endswith(".jsonl") for _, path in changes)
                        or os.stat(folder).st_ino != watched.st_ino
                    ):
                        break
            except (OSError, RuntimeError):
                self._stop.wait(1)
