"""A workspace's state by content. The user's index is only read."""

from __future__ import annotations

import os
import stat
import time
import zlib

from heeler import home
from heeler.log.fingerprint import digest
from heeler.sources import git

TIME_LIMIT = 2.0
MOST_LOOSE_FILES = 2000
LARGEST_READ = 5_000_000
SKIPPED = frozenset([".git", "node_modules", "__pycache__", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"])


def fingerprint(cwd: str) -> str | None:
    """None where it cannot be measured in time. Nothing is concluded from that."""
    state = snapshot(cwd)
    return None if state is None else digest(repr(sorted(state.items())))


def snapshot(
    cwd: str, seconds: float = TIME_LIMIT, most_files: int = MOST_LOOSE_FILES, use_git: bool = True
) -> dict[str, str] | None:
    """In a repository: HEAD's tree (under "") and each file that differs from it. Elsewhere: every file."""
    deadline = time.monotonic() + seconds
    if not os.path.isdir(cwd):
        return None
    try:
        state, paths = (use_git and _in_repository(cwd, deadline)) or ({}, _loose_files(cwd, most_files, deadline))
        for path in paths:
            if time.monotonic() > deadline:
                return None
            if not path.startswith(home.root() + os.sep):
                state[path] = content(path)
    except TimeoutError:
        return None
    return state


def committed(cwd: str, before: str, after: str, seconds: float) -> list[str]:
    """The files that differ between two trees of HEAD. `before` is empty if there was no commit yet."""
    deadline = time.monotonic() + seconds
    listing = ("diff-tree", "--no-renames", before) if before else ("ls-tree", "--full-tree")
    try:
        root = git.ask(cwd, deadline, "rev-parse", "--show-toplevel").removesuffix("\n")
        names = git.ask(root or cwd, deadline, listing[0], "-r", "-z", "--name-only", *listing[1:], after)
    except TimeoutError:
        return [cwd]
    return [os.path.join(root, name) for name in names.split("\0") if name]


def _in_repository(cwd: str, deadline: float) -> tuple[dict[str, str], list[str]] | None:
    if not git.may_hold(cwd):
        return None
    found = git.ask(cwd, deadline, "rev-parse", "--show-toplevel", "--verify", "--quiet", "HEAD^{tree}").splitlines()
    if not found:
        return None
    status = git.ask(cwd, deadline, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return {"": "".join(found[1:])}, [os.path.join(found[0], entry[3:]) for entry in status.split("\0") if entry]


def _loose_files(cwd: str, most: int, deadline: float) -> list[str]:
    paths: list[str] = []
    for parent, folders, names in os.walk(cwd):
        folders[:] = [name for name in folders if name not in SKIPPED and os.path.join(parent, name) != home.root()]
        paths += [os.path.join(parent, name) for name in names]
        if len(paths) > most or time.monotonic() > deadline:
            raise TimeoutError
    return paths


def content(path: str) -> str:
    try:
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            return os.readlink(path)
        if stat.S_ISDIR(found.st_mode):  # a submodule or a nested repository
            return (fingerprint(path) or "") if os.path.exists(os.path.join(path, ".git")) else ""
        if not stat.S_ISREG(found.st_mode):
            return "special"
        if found.st_size > LARGEST_READ:
            return f"{found.st_size} {found.st_mtime_ns}"
        with open(path, "rb") as stream:
            return f"{found.st_mode:o} {found.st_size} {zlib.crc32(stream.read())}"
    except OSError:
        return "missing"
