"""What the proxy has seen."""

from dataclasses import dataclass


@dataclass(slots=True)
class Wire:
    seen: bool = False
    # The fingerprint of the main agent's last request, and whether the one before it was the same.
    request: str = ""
    repeated: bool = False
    refused: bool = False
