"""Compact, read the same things again, compact."""

from heeler.judge.loops.signal import Evidence
from heeler.judge.loops.trail import Trail

LIMIT = 3


def measure(trail: Trail) -> Evidence | None:
    count = trail.barren_compactions
    return Evidence(count, f"{count} compactions in a row with hardly a new result between them") if count else None
