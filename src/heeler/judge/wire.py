"""What the proxy has seen."""

from dataclasses import dataclass


@dataclass(slots=True)
class Wire:
    seen: bool = False
