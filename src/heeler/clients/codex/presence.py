def state(pid: int, transcript: str) -> str | None:
    """Codex publishes none."""
    return None
