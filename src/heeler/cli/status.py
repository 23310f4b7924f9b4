import time
from contextlib import closing
from typing import Annotated

import typer

from heeler.cli.shared import AsJson, complain, say
from heeler.config import layers
from heeler.errors import HeelerError
from heeler.views import rows, text
from heeler.watchdog.step import Judged, Stepper
from heeler.watchdog.survey import by_urgency, survey

REFRESH = 1.0
EMPTY = "No session in the last day. Start an agent, or try `heeler demo`; `heeler doctor` checks the hooks."


def command(
    everything: Annotated[bool, typer.Option("--all", help="Also sessions that ended more than a day ago.")] = False,
    as_json: AsJson = False,
    live: Annotated[bool, typer.Option("--live", help="Keep the table fresh until Ctrl-C.")] = False,
    short: Annotated[bool, typer.Option("--short", help="One line of counts, for tmux's status line.")] = False,
) -> None:
    """Show sessions, most urgent first. It only reads."""
    if live and as_json:
        raise HeelerError("--live draws a table: for a stream of JSON use `heeler watch --json`")
    if live:
        _keep_fresh(everything)
    sessions = _look(everything)
    if short:
        print(text.tally(sessions))
    elif not sessions:
        say(EMPTY)
    elif as_json:
        print("\n".join(map(rows.line, sessions)))
    else:
        from rich.console import Console

        from heeler.views.table import table

        console = Console()
        if not console.is_terminal:
            console.width = 10_000  # one line a session, for grep
        with console.capture() as drawn:
            console.print(table(sessions, console.width))
        print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def _look(everything: bool) -> list[Judged]:
    with closing(Stepper(layers.load(), write=False)) as stepper:
        return by_urgency(list(survey(stepper, everything, complain)))


def _keep_fresh(everything: bool) -> None:
    from rich.live import Live

    from heeler.views.table import table

    with Live(auto_refresh=False) as screen:
        while True:
            sessions = _look(everything)
            screen.update(table(sessions, screen.console.width) if sessions else EMPTY, refresh=True)
            time.sleep(REFRESH)
