"""`heeler tmux`: looks at the panes, and judges and alerts for their sessions whether or not a watchdog runs."""

import time
from collections.abc import Callable
from contextlib import closing

from heeler.errors import HeelerError
from heeler.sources.tmux import Gone
from heeler.watchdog.locks import Busy
from heeler.watchdog.panes.watch import Watch
from heeler.watchdog.rounds import Rounds


def run(watch: Watch, rounds: Rounds, ready: Callable[[], None]) -> None:
    """Raises Busy if another process watches this server."""
    with watch.exclusively(), closing(rounds):
        ready()
        while True:
            if rounds.reconfigure():
                watch.configure(rounds.stepper.config)
            rounds.note_fault("tmux", _look(watch))
            # Hooks write to some of these logs too.
            rounds.notice({*watch.stays, *watch.take_written(), *rounds.failed})
            rounds.go_round()
            rounds.forget_all_but(watch.stays)
            rounds.responder.ping()
            time.sleep(watch.pause)


def _look(watch: Watch) -> str:
    """What is wrong, if anything."""
    try:
        watch.look()
    except Gone:
        return f"the tmux server at {watch.server.socket} has gone; waiting for it to come back"
    except Busy:
        pass  # a log that was to be merged; the next look tries again
    except (HeelerError, OSError) as error:
        return str(error)
    return ""
