"""What a tmux pane shows."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Screen:
    last_lines: list[str] = field(default_factory=list)
    # The silence that is usual in this pane; a stall must outlast it.
    patience: float = 0.0
