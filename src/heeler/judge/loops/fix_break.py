"""Edits take a file back to an earlier state, and something fails after each."""

from heeler.judge.loops.signal import Evidence, short
from heeler.judge.loops.trail import Trail

LIMIT = 3
WINDOW = 20


def measure(trail: Trail) -> Evidence | None:
    steps = []
    undo = None
    for step in trail.last(WINDOW):
        if step.undoes:
            undo = step
        elif step.changes:
            undo = None
        elif undo and step.failed and step.effect != "edit":
            steps += [undo, step]
            undo = None
        elif step.check and not step.failed:
            undo = None
    if not steps:
        return None
    rounds = len(steps) // 2
    subject = short(steps[-2].file or "a file")
    return Evidence(rounds, f"{subject} went back to an earlier state {rounds} times, with a failure each time", steps)
