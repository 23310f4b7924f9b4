def state(pid: int, transcript: str) -> str | None:
    """Gemini CLI publishes none."""
    return None
