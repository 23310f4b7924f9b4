"""A wrapped command's output."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Output:
    last_lines: list[str] = field(default_factory=list)
