"""How far a session's log has been read and judged. On disk it is only a cache."""

import os
import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path

import heeler
from heeler import home
from heeler.config.options import Settings
from heeler.judge.incidents import Incidents
from heeler.judge.session import Session
from heeler.log.events import Json
from heeler.log.fingerprint import digest
from heeler.log.tail import Tail
from heeler.sources.ownership import Ownership
from heeler.sources.transcripts import Transcripts
from heeler.watchdog.responses import Responses


@dataclass(slots=True)
class Progress:
    tail: Tail
    session: Session
    incidents: Incidents = field(default_factory=Incidents)
    responses: Responses = field(default_factory=Responses)
    transcripts: Transcripts | None = None
    ownership: Ownership = field(default_factory=Ownership)
    recorded_settings: Json = field(default_factory=dict)
    tokens_in_ledger: int = 0
    settled_at_size: int = 0

    @classmethod
    def fresh(cls, log: str) -> "Progress":
        return cls(Tail(log), Session(Path(log).name.removesuffix(".jsonl")))

    @property
    def settings(self) -> Settings:
        """Those that the last step gave the session."""
        return self.session.rules if isinstance(self.session.rules, Settings) else Settings()

    @property
    def log(self) -> str:
        return self.tail.path


def code_stamp() -> str:
    """Changes with any upgrade, even one that keeps the version number."""
    files = sorted(
        os.path.join(parent, name)
        for parent, _, names in os.walk(os.path.dirname(heeler.__file__))
        for name in names
        if name.endswith(".py")
    )
    return digest(repr([sys.version, *((path, os.stat(path).st_mtime_ns) for path in files)]))


CODE = code_stamp()


def cache_path(log: str, suffix: str) -> str:
    return home.path("cache", "sessions", f"{Path(log).stem[:60]}-{digest(log)}.{suffix}")


def load(log: str) -> Progress:
    try:
        with open(cache_path(log, "state"), "rb") as stream:
            if stream.readline().strip() == CODE.encode():
                progress = pickle.load(stream)
                if isinstance(progress, Progress) and progress.log == log:
                    return progress
    except Exception:  # unpickling a damaged file can raise anything
        pass
    return Progress.fresh(log)


def save(progress: Progress) -> None:
    try:
        home.write_atomically(cache_path(progress.log, "state"), CODE.encode() + b"\n" + pickle.dumps(progress))
    except OSError:
        pass
