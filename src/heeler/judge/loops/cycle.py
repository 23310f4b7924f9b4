"""Most recent steps repeat earlier ones, in any order."""

from collections import Counter

from heeler.judge.loops.signal import Evidence, last_run
from heeler.judge.loops.trail import Trail

LIMIT = 7
WINDOW = 12
# Fewer are enough when nothing new comes between them.
UNBROKEN = 6
UNBROKEN_FAILING = 5


def measure(trail: Trail) -> Evidence | None:
    window = trail.last(WINDOW)
    stale = [step for step in window if step.stale]
    if len(stale) < 2:
        return None
    # Running a list of checks a second time is no cycle; a third time is.
    calls = Counter(step.fingerprint for step in trail.steps if step.stale)
    run = last_run(window, lambda step: step.stale)
    unbroken = len(run) * LIMIT / (UNBROKEN_FAILING if any(step.failed for step in run) else UNBROKEN)
    count = max(len(stale), unbroken) if max(calls.values()) > 1 else len(stale) / 3
    return Evidence(count, f"{len(stale)} of the last {len(window)} calls repeated an earlier call and result", stale)
