"""The event log. Most of it is on the hook's path: no `typing`, `dataclasses` or `pathlib` at run time."""
