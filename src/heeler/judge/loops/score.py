"""The score is the strongest signal: weight * count / limit.

Signals overlap (five identical failures are also a cycle and a retry), so a sum would count one fact several times.
"""

from typing import NamedTuple, Protocol

from heeler.judge.loops import churn, compaction, cycle, fix_break, identical, retry, same_error, stop_hook
from heeler.judge.loops.signal import Evidence
from heeler.judge.loops.trail import Trail
from heeler.judge.rules import DEFAULT_REPEATS, Rules


class Signal(Protocol):
    LIMIT: int

    def measure(self, trail: Trail) -> Evidence | None: ...


# On a tie the first names the loop.
SIGNALS: dict[str, Signal] = {
    "identical": identical,
    "fix_break": fix_break,
    "retry": retry,
    "churn": churn,
    "same_error": same_error,
    "cycle": cycle,
    "compaction": compaction,
    "stop_hook": stop_hook,
}


class Reading(NamedTuple):
    signal: str
    value: float
    evidence: Evidence


def limit(signal: str, rules: Rules) -> float:
    """A higher `repeat_threshold` raises every limit. A lower one is about identical calls only."""
    if signal == "identical":
        return rules.repeat_threshold
    return SIGNALS[signal].LIMIT * stretch(rules)


def stretch(rules: Rules) -> float:
    return max(1.0, rules.repeat_threshold / DEFAULT_REPEATS)


def readings(trail: Trail, rules: Rules) -> list[Reading]:
    found = []
    for name, signal in SIGNALS.items():
        if evidence := signal.measure(trail):
            value = rules.weights.get(name, 1.0) * evidence.count / limit(name, rules)
            found.append(Reading(name, round(value, 6), evidence))
    return found


def strongest(trail: Trail, rules: Rules) -> Reading | None:
    return max(readings(trail, rules), key=lambda reading: reading.value, default=None)
