"""What a command does to the files under its folder. Traces, and copies of its output, are not its work."""

import glob
import os
import re
import stat
import time
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from heeler import home
from heeler.sources import workspace

TRACE_NAME = re.compile(r"heeler-[\w.-]+\.(?:jsonl|summary\.json|html)")
SCAN_LIMIT = 2.0
# Where a verdict depends on the comparison, it may take its time.
THOROUGH = (120.0, 1_000_000)
QUICK = (2.0, 500)


class Changes(NamedTuple):
    # None where the folder was too large to compare.
    files: list[str] | None
    missing: list[str]


class Files:
    def __init__(self, expected: tuple[str, ...], thorough: bool) -> None:
        self._cwd = os.getcwd()
        self._expected = expected
        self._copies: list[os.stat_result] | None = None
        self._effort = THOROUGH if thorough else QUICK
        self._before = workspace.snapshot(self._cwd, *self._effort)
        self._expected_before = self._expected_now()
        self._listings: dict[str, int] = {}
        self._lately: str | None = None

    def changes(self) -> Changes:
        expected = self._expected_now()
        missing = [name for name in self._expected if not self._matches(name)]
        before = self._before
        after = before is not None and workspace.snapshot(self._cwd, *self._effort, use_git="" in before)
        if before is None or not isinstance(after, dict):
            return Changes(None, missing)
        paths = {path for path in before.keys() | after.keys() if path and before.get(path) != after.get(path)}
        if after.get("") and before.get("") != after[""]:
            paths.update(workspace.committed(self._cwd, before[""], after[""], self._effort[0]))
        # git may ignore an expected file, and it may lie elsewhere.
        paths.update(path for path, content in expected.items() if content != self._expected_before.get(path))
        return Changes(sorted(os.path.relpath(path, self._cwd) for path in paths if not self._is_ours(path)), missing)

    def changed_since(self, wall: float) -> float | None:
        """The time of some change after `wall`. Shallow folders come first, in case there is no time for all."""
        deadline = time.monotonic() + SCAN_LIMIT
        folders, root = deque(filter(None, [self._lately, self._cwd])), home.root()
        while folders and time.monotonic() < deadline:
            folder = folders.popleft()
            try:
                entries = [entry for entry in os.scandir(folder) if not TRACE_NAME.fullmatch(entry.name)]
            except OSError:
                continue
            # A folder's own time would count our traces; its listing shows a deletion just as well.
            listing = hash(frozenset(entry.name for entry in entries))
            relisted = self._listings.get(folder, listing) != listing
            self._listings[folder] = listing
            for entry in entries:
                try:
                    if entry.is_dir(follow_symlinks=False):
                        folders += [entry.path] if entry.name != ".git" and entry.path != root else []
                    elif (at := entry.stat(follow_symlinks=False).st_ctime) > wall and not self._is_ours(entry.path):
                        self._lately = folder
                        return at
                except OSError:
                    continue
            try:
                if relisted and (at := os.stat(folder).st_ctime) > wall:
                    return at
            except OSError:
                continue
        return None

    def _matches(self, name: str) -> list[str]:
        path = os.path.join(self._cwd, name)
        found = [name] if os.path.exists(path) else glob.glob(name, root_dir=self._cwd)
        return [os.path.normpath(os.path.join(self._cwd, match)) for match in found]

    def _expected_now(self) -> dict[str, str]:
        return {path: workspace.content(path) for name in self._expected for path in self._matches(name)}

    def _is_ours(self, path: str) -> bool:
        if TRACE_NAME.fullmatch(os.path.basename(path)):
            return True
        try:
            found = os.lstat(path)
        except OSError:
            return False
        self._copies = _copies_of_output() if self._copies is None else self._copies
        return any(os.path.samestat(found, copy) for copy in self._copies)


def _copies_of_output() -> list[os.stat_result]:
    """The files that our output is sent to: by the shell or, where /proc tells, by a `tee` that reads our pipe."""
    copies = _stats([1, 2])
    pipes = [copy for copy in copies if stat.S_ISFIFO(copy.st_mode)]
    for stdin in glob.glob("/proc/[0-9]*/fd/0") if pipes else ():
        if any(os.path.samestat(read, pipe) for read in _stats([stdin]) for pipe in pipes):
            copies += _stats(glob.glob(os.path.join(os.path.dirname(stdin), "*")))
    return copies


def _stats(files: Iterable[str | int]) -> list[os.stat_result]:
    found = []
    for file in files:
        try:
            found.append(os.stat(file))
        except OSError:
            continue
    return found
