"""A Stop hook sends the agent back again and again, and it does nothing new."""

from heeler.judge.loops.signal import Evidence
from heeler.judge.loops.trail import Trail

LIMIT = 5


def measure(trail: Trail) -> Evidence | None:
    count = trail.refused_stops
    return Evidence(count, f"a Stop hook sent the agent back {count} times with no new work between") if count else None
