"""What `heeler install` noted: when it first ran, and where Codex keeps its rollouts."""

from __future__ import annotations

import json

from heeler import home
from heeler.log.events import Json, as_object


def read() -> Json:
    try:
        with open(home.path("installed.json"), "rb") as stream:
            return as_object(json.load(stream))
    except (OSError, ValueError):
        return {}


def write(noted: Json) -> None:
    home.write_atomically(home.path("installed.json"), json.dumps(noted, indent=2).encode())
