"""Claude Code's own word on a session. No hook marks an approval, or Esc on older versions; this does."""

import json
import os
from pathlib import Path

_STATES = {"busy": "busy", "waiting": "waiting", "idle": "idle", "shell": "idle"}


def config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def state(pid: int, transcript: str) -> str | None:
    # The watchdog lacks the agent's CLAUDE_CONFIG_DIR, but the transcript lies in it.
    try:
        published = json.loads((Path(transcript).parents[2] / "sessions" / f"{pid}.json").read_bytes())
        return _STATES.get(published["status"]) if published["sessionId"] == Path(transcript).stem else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
