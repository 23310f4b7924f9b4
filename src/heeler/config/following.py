"""config.toml for a process that outlives its edits."""

import os

from heeler.config import layers
from heeler.config.layers import Config
from heeler.errors import HeelerError


class Following:
    def __init__(self, **flags: object) -> None:
        self._flags = flags
        self._seen: object = ()

    def news(self) -> Config | None:
        """The settings if the file has changed. Raises HeelerError, once, if they are broken."""
        try:
            stat = os.stat(layers.config_path())
            seen: object = (stat.st_mtime_ns, stat.st_size)
        except OSError:
            seen = None
        if seen == self._seen:
            return None
        self._seen = seen
        try:
            return layers.load(**self._flags)
        except HeelerError as fault:
            raise HeelerError(f"{fault} (going on with the last good settings)") from None
