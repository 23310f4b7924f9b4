"""The table of `heeler status`."""

from rich.table import Table
from rich.text import Text

from heeler.judge.verdict import Status
from heeler.judge.wording import amount, dollars, duration
from heeler.views.text import printable, project
from heeler.watchdog.step import Judged

WIDE = 110

STYLES = {
    Status.RUNAWAY: "bold red",
    Status.LOOP: "bold red",
    Status.FAILED: "bold red",
    Status.FAKE_GOAL: "bold magenta",
    Status.BLOCKED: "bold yellow",
    Status.LIMIT: "bold yellow",
    Status.STALL: "bold yellow",
    Status.OK: "green",
    Status.IDLE: "dim",
    Status.COMPLETE: "cyan",
}


def table(sessions: list[Judged], width: int) -> Table:
    wide = width >= WIDE
    drawn = Table(box=None, pad_edge=False, header_style="dim", padding=(0, 1 if wide else 0, 0, 1))
    for title in ["STATUS", "SESSION", *(["AGENT"] if wide else []), "PROJECT"]:
        drawn.add_column(title, no_wrap=True, max_width=12 if title == "PROJECT" and not wide else 24)
    for title in ["QUIET", *(["CALLS"] if wide else []), "TOKENS", *(["CACHED", "EST."] if wide else [])]:
        drawn.add_column(title, no_wrap=True, justify="right")
    drawn.add_column("REASON", overflow="fold")
    names = short_names([judged.progress.session.id for judged in sessions])
    for judged in sessions:
        session, spend = judged.progress.session, judged.progress.session.spend
        cached = spend.tokens["cache_read"]
        cost = dollars(spend.usd) + "+" * bool(spend.unpriced_models) if spend.priced else "-"
        cells = [
            names[session.id],
            *([session.agent] if wide else []),
            project(session),
            duration(judged.now.since(session.active)) if judged.now and session.active else "-",
            *([str(session.calls)] if wide else []),
            amount(spend.total - cached),
            *([amount(cached), cost] if wide else []),
            "[paused] " * bool(session.paused) + judged.verdict.reason,
        ]
        status = Text(str(judged.verdict.status), STYLES[judged.verdict.status])
        drawn.add_row(status, *(Text(printable(cell)) for cell in cells))
    return drawn


def short_names(ids: list[str]) -> dict[str, str]:
    """A long id is cut to a prefix that no other has. Codex's ids begin with the time, so eight may not do."""
    ordered = sorted(ids)
    names = {}
    for place, session in enumerate(ordered):
        neighbours = ordered[max(0, place - 1) : place] + ordered[place + 1 : place + 2]
        length = 8
        while length < len(session) and any(other.startswith(session[:length]) for other in neighbours):
            length += 1
        names[session] = session[:length] if len(session) > 24 else session
    return names
