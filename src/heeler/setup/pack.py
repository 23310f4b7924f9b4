"""The files that ship beside the code: in the wheel under heeler/pack, in a checkout at its root."""

from pathlib import Path

import heeler

PACKAGE = Path(heeler.__file__).parent


def shipped(*parts: str) -> Path:
    root = PACKAGE / "pack" if (PACKAGE / "pack").is_dir() else PACKAGE.parents[1]
    return root.joinpath(*parts)
