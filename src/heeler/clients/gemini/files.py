"""Where Gemini CLI keeps its settings and transcripts."""

import glob
import os


def config_dir() -> str:
    return os.path.join(os.path.abspath(os.path.expanduser(os.environ.get("GEMINI_CLI_HOME") or "~")), ".gemini")


def transcripts(conversation: str = "") -> list[str]:
    """A file's name ends in the first eight characters of its conversation's id."""
    name = f"session-*{glob.escape(conversation[:8])}.jsonl"
    return glob.glob(os.path.join(glob.escape(config_dir()), "tmp", "*", "chats", name))
