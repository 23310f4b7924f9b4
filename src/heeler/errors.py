class HeelerError(Exception):
    """A fault the user can mend. The message is one line: the cause, then the mend."""
