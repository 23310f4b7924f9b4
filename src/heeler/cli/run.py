import os
import sys
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from heeler import home
from heeler.cli.shared import MaxTokens
from heeler.config import layers, values
from heeler.errors import HeelerError
from heeler.views import summary
from heeler.views.text import printable
from heeler.watchdog.running.plan import Plan
from heeler.watchdog.running.run import Run

# Options after the command's name are the command's own.
CONTEXT = {"allow_interspersed_args": False}

T = TypeVar("T")


def command(
    words: Annotated[list[str], typer.Argument(metavar="-- CMD...", help="The command and its arguments.")],
    stall_timeout: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Stop after this long with no life. Default: 120; for an agent, 600."),
    ] = None,
    repeat_limit: Annotated[
        str | None,
        typer.Option(metavar="N", help="Stop at the Nth repeat of a line or cycle. Default: 15, over 10 s. 0 is off."),
    ] = None,
    require_diff: Annotated[bool, typer.Option("--require-diff", help="Fail if no file has changed.")] = False,
    expect_file: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Fail if this is missing at the end. Repeatable.")
    ] = None,
    trace_dir: Annotated[str, typer.Option(metavar="DIR", help="Where the traces go.")] = "traces",
    label: Annotated[str, typer.Option(metavar="TEXT", help="A name for the run in its traces.")] = "",
    max_lines: Annotated[str, typer.Option(metavar="N", help="A budget of output lines.", show_default=False)] = "0",
    max_minutes: Annotated[str, typer.Option(metavar="N", help="A budget of time.", show_default=False)] = "0",
    max_tokens: MaxTokens = None,
    retry: Annotated[
        str, typer.Option(metavar="N", help="Continue Claude Code or Codex after an API error, stall or usage limit.")
    ] = "0",
    retry_delay: Annotated[str, typer.Option(metavar="TIME", help="Before the first retry; it doubles.")] = "30s",
) -> None:
    """Run a command, stop it if it stalls or loops, and leave a verdict and a trace.

    Exits 0 ok, 1 error, 3 fake-goal, 4 blocked, 5 runaway, 6 limit, 124 stalled, 125 looped, 127 not found.

    Example: `heeler run --require-diff -- claude -p "fix the login bug"`
    """
    plan = Plan(
        words,
        label,
        None if repeat_limit is None else _given("--repeat-limit", repeat_limit, _repeats),
        _given("--max-lines", max_lines, values.count),
        _given("--max-minutes", max_minutes, values.number),
        _given("--retry", retry, values.count),
        _given("--retry-delay", retry_delay, values.duration),
    )
    config = layers.load(
        stall_threshold=None if stall_timeout is None else _given("--stall-timeout", stall_timeout, values.wait),
        max_tokens=max_tokens,
        require_diff=require_diff or None,
        expect_file=expect_file or None,
    )
    unique = os.urandom(5).hex()
    stem = os.path.join(_writable(trace_dir), f"heeler-{time.strftime('%Y%m%d-%H%M%S')}-{unique}")
    _make_home()
    run = Run(f"run-{unique}", plan, config, _say)
    run.carry_out()
    raise typer.Exit(_report(run, stem))


def _report(run: Run, stem: str) -> int:
    summed_up = summary.summary(run, stem, time.monotonic() - run.began)
    if run.left_line_open:
        _write("\n")
    try:
        summary.write(run, stem, summed_up)
    except OSError as fault:
        _say(f"cannot write the traces: {fault}")
    for name in summed_up["left_behind"]:
        _say(f"ended what the command left running: {name}")
    if summed_up["status"] != "ok":
        _say(f"{summed_up['verdict']}: {summed_up['reason']}")
    run.journal.close()
    _say("status={status} exit={exit_code} duration={duration_s:.1f}s ".format(**summed_up) + f"trace={stem}.html")
    return int(summed_up["heeler_exit_code"])


def _given(flag: str, text: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(text)
    except ValueError as expected:
        raise HeelerError(f"{flag} must be {expected}, not {text!r}") from None


def _repeats(text: str) -> int:
    if values.count(text) == 1:
        raise ValueError("2 or more, or 0 to turn it off")
    return values.count(text)


def _writable(folder: str) -> str:
    """Found out now, and not after a night's work."""
    folder = os.path.expanduser(folder) or "."
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as fault:
        raise HeelerError(f"cannot make {folder} ({fault.strerror}): name another --trace-dir") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise HeelerError(f"cannot write to {folder}: name another --trace-dir")
    return folder


def _make_home() -> None:
    """A container may have no home that can be written to."""
    try:
        home.make_private_dir(home.path("sessions"))
    except OSError as fault:
        import tempfile

        before, os.environ["HEELER_HOME"] = home.root(), tempfile.mkdtemp(prefix="heeler-")
        _say(f"cannot use {before} ({fault.strerror}): this run's session is kept in {home.root()}")


def _say(text: str) -> None:
    _write(f"[heeler] {printable(text)}\n")


def _write(text: str) -> None:
    """Unbuffered, so that a closed pipe does not change the exit code as the interpreter leaves."""
    try:
        os.write(sys.stderr.fileno(), text.encode("utf-8", "replace"))
    except OSError:
        pass
