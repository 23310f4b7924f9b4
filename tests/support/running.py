"""`heeler run`, and what it leaves."""

import json
import textwrap

from tests.support.machine import HEELER


def python(script):
    return ["python3", "-c", "import os, signal, subprocess, sys, time\n" + textwrap.dedent(script)]


def wrapped(flags, command):
    return [HEELER, "run", *flags.split(), "--", *(["sh", "-c", command] if isinstance(command, str) else command)]


def run(machine, flags, command, code, **options):
    """Returns the process and its summary, having seen that `check` finds the same in the log."""
    before = set(traces(machine))
    ran = machine.run(*wrapped(flags, command), **options)
    assert ran.returncode == code, ran.stderr[-3000:]
    (path,) = set(traces(machine)) - before
    summary = json.loads(path.read_text())
    row = machine.row("check", summary["session"])
    assert (row["status"], row["reason"]) == (summary["verdict"], summary["reason"])
    return ran, summary


def traces(machine, suffix="summary.json"):
    return sorted((machine.project / "traces").glob(f"*.{suffix}"))


def summary_of(machine):
    (path,) = traces(machine)
    return json.loads(path.read_text())
