from dataclasses import dataclass, field

from heeler.judge.loops import score
from heeler.judge.loops.trail import FRESH_START, Trail
from heeler.judge.rules import Rules
from heeler.judge.verdict import Cause

# A loop is over once the score has fallen this far, so that one odd call does not end the incident.
RECOVERED = 0.6


@dataclass(slots=True)
class Loop:
    cause: Cause
    rule: str
    reading: score.Reading


@dataclass(slots=True)
class Actor:
    """The main agent or one subagent."""

    trail: Trail = field(default_factory=Trail)
    reading: score.Reading | None = None
    loop: Loop | None = None

    @property
    def score(self) -> float:
        return self.reading.value if self.reading else 0.0

    def rescore(self, rules: Rules, cause: Cause) -> None:
        self.trail.stretch = score.stretch(rules)
        if self.loop and self.trail.moved_on():
            del self.trail.steps[:-FRESH_START]
        self.reading = score.strongest(self.trail, rules)
        if self.reading and self.score >= rules.loop_threshold:
            if self.loop is None:
                self.loop = Loop(cause, self.reading.signal, self.reading)
            self.loop.reading = self.reading
        elif self.score < rules.loop_threshold * RECOVERED:
            self.loop = None

    def forgive(self) -> None:
        self.trail.forgive()
        self.reading = self.loop = None
