"""The watchdog: steps each session when its log grows or its deadline comes."""

import os
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from heeler import home
from heeler.config import layers
from heeler.config.layers import Config
from heeler.errors import HeelerError
from heeler.judge import stall
from heeler.judge.verdict import Status
from heeler.log.events import Event
from heeler.sources import liveness
from heeler.watchdog import adoption, catalog, heartbeat, progress, survey
from heeler.watchdog.locks import Busy, locked
from heeler.watchdog.responder import Responder
from heeler.watchdog.step import Judged, Stepper
from heeler.watchdog.waking import Waking

SWEEP = 2.0
IDLE_EXIT = 10.0
SAVE_AFTER = 2.0
# Transcripts and processes are polled: often while a session is lively, seldom once it is quiet.
QUICKEST_POLL = 0.1
SLOWEST_POLL = 2.0
# How long a quiet session that is between turns keeps the watchdog around.
BETWEEN_TURNS = 3600.0
UPGRADE_CHECK = 30.0
# On leaving, the time that a message in flight still gets.
LAST_WORDS = 3.0


@dataclass(slots=True)
class Watched:
    judged: Judged
    due: float
    unsaved_since: float | None = None


class Upgraded(Exception):
    """The installed code is no longer the code that runs."""


class Watchdog:
    def __init__(
        self, flags: dict[str, object], announce: Callable[[Judged], None], complain: Callable[[str], None]
    ) -> None:
        self._flags = flags
        self._announce = announce
        self._complain = complain
        self._stepper = Stepper(Config(), patience=0.05)
        self._config_stat: object = ()
        self._faults: dict[str, str] = {}
        self._watched: dict[str, Watched] = {}
        # For every log met: its size when last judged, and its status then.
        self._sizes: dict[str, int] = {}
        self._statuses: dict[str, tuple[Status, str]] = {}
        self._pending: set[str] = set()
        self._responder = Responder(Config(), complain)

    def run(self, until_idle: bool, ready: Callable[[], None]) -> None:
        """Raises Busy if this home has a watchdog already."""
        try:
            while True:
                # A hook's look at the lock holds it for an instant.
                with locked(home.path("watchdog.lock"), patience=0.5) as lock, Waking() as waking:
                    ready()
                    self._serve(waking, lock, until_idle)
                # A hook that ran as we left saw the lock held, and started nobody.
                if until_idle and not self._grown():
                    return
        finally:
            for watched in self._watched.values():
                if os.path.exists(watched.judged.progress.log):
                    progress.save(watched.judged.progress)
            self._stepper.close()
            self._responder.finish(LAST_WORDS)

    def _serve(self, waking: Waking, lock: int, until_idle: bool) -> None:
        next_sweep = next_beat = 0.0
        last_needed = last_upgrade_check = time.monotonic()
        while True:
            now = time.monotonic()
            if now >= next_sweep:
                if not _still_holds(lock):
                    return
                self._sweep()
                next_sweep = now + SWEEP
            if now >= next_beat:
                self._beat()
                next_beat = now + heartbeat.INTERVAL
            if now >= last_upgrade_check + UPGRADE_CHECK:
                last_upgrade_check = now
                if progress.code_stamp() != progress.CODE:
                    raise Upgraded
            pending, self._pending = self._pending, set()
            for log in pending | {log for log, watched in self._watched.items() if watched.due <= now}:
                self._step(log)
            # Whoever watches `heartbeat_url` would take our leaving for a death.
            if self._watched or pending or self._responder.is_busy or self._stepper.settings.heartbeat_url:
                last_needed = now
            elif until_idle and now - last_needed >= IDLE_EXIT:
                return
            deadline = min([next_sweep, *(watched.due for watched in self._watched.values())])
            changed = waking.wait(QUICKEST_POLL if self._pending else deadline - time.monotonic())
            self._pending |= {log for log in changed if _size(log) != self._sizes.get(log)}

    def _sweep(self) -> None:
        self._reload_config()
        self._pending |= self._grown()
        for log, start in adoption.orphans().items():
            self._step(log, start)

    def _grown(self) -> set[str]:
        return {log for log in catalog.logs(survey.WEEK) if _size(log) != self._sizes.get(log)}

    def _reload_config(self) -> None:
        try:
            stat = os.stat(layers.config_path())
            seen: object = (stat.st_mtime_ns, stat.st_size)
        except OSError:
            seen = None
        if seen == self._config_stat:
            return
        self._config_stat = seen
        try:
            config = layers.load(**self._flags)
        except HeelerError as fault:
            self._fault("config", f"{fault} (going on with the last good settings)")
            return
        self._faults.pop("config", None)
        self._stepper.close()
        self._stepper = Stepper(config, patience=0.05)
        self._responder.configure(config)
        self._sizes.clear()  # every session may be judged otherwise now, or owe a message

    def _beat(self) -> None:
        self._responder.ping()
        for text in self._stepper.ignoring.faults:
            self._fault(text, text)
        try:
            heartbeat.write(len(self._watched), list(self._faults.values())[:20])
            os.unlink(home.path("cache", "starting"))
        except OSError:
            pass

    def _step(self, log: str, start: Event | None = None) -> None:
        watched = self._watched.get(log)
        if start is None and not os.path.exists(log):
            for table in (self._watched, self._sizes, self._statuses, self._faults):
                table.pop(log, None)
            return
        size = _size(log)
        try:
            judged = self._stepper.step(watched.judged.progress if watched else progress.load(log), start)
        except Busy:
            self._pending.add(log)
            return
        except Exception as fault:  # one damaged log never stops the others
            self._watched.pop(log, None)
            if not isinstance(fault, OSError):  # a full disk is tried again at each sweep
                self._sizes[log] = size
                home.leave_note("errors.log", traceback.format_exc())
            self._fault(log, f"cannot judge {log}: {fault}")
            return
        self._faults.pop(log, None)
        self._tell(log, judged)
        self._responder.consider(judged)
        self._schedule(log, judged, watched, max(size, judged.progress.tail.offset))

    def _tell(self, log: str, judged: Judged) -> None:
        state = (judged.verdict.status, str(judged.verdict.action))
        before, self._statuses[log] = self._statuses.get(log), state
        session = judged.progress.session
        # Sessions that were over before we came are no change of status.
        news = before is not None or is_live(judged) or time.time() - os.path.getmtime(log) < IDLE_EXIT
        if state != before and news and session.lines:
            self._announce(judged)

    def _schedule(self, log: str, judged: Judged, before: Watched | None, size: int) -> None:
        now = time.monotonic()
        unsaved = before.unsaved_since if before else None
        if unsaved is None and size != self._sizes.get(log):
            unsaved = now
        self._sizes[log] = size
        live = is_live(judged) or self._responder.expects_more(judged)
        if unsaved is not None and (not live or now - unsaved >= SAVE_AFTER):
            progress.save(judged.progress)
            unsaved = None
        if live:
            self._watched[log] = Watched(judged, now + _time_to_next_look(judged), unsaved)
        else:
            self._watched.pop(log, None)

    def _fault(self, subject: str, text: str) -> None:
        if self._faults.get(subject) != text:
            self._faults[subject] = text
            self._complain(text)


def is_live(judged: Judged) -> bool:
    """Whether its verdict can change with no new line in its log."""
    session = judged.progress.session
    quiet = _quiet(judged)
    if session.ending is not None:
        return bool(session.about.get("transcript")) and quiet < 2 * SLOWEST_POLL  # its last lines may lag
    if session.working or session.questions or judged.verdict.status is Status.LIMIT:
        settled = judged.verdict.status is Status.STALL and judged.verdict.action != "wait"
        return quiet < survey.WEEK if liveness.visible_process(session) else not settled and quiet < catalog.RECENT
    if session.about.get("transcript") and not session.hooked:
        return quiet < BETWEEN_TURNS  # no hook will say when its next turn begins
    return bool(liveness.visible_process(session)) and quiet < BETWEEN_TURNS


def _time_to_next_look(judged: Judged) -> float:
    quiet = _quiet(judged)
    rules = judged.progress.session.rules
    deadlines = (stall.limit(judged.progress.session), rules.stall_alerts_after, rules.blocked_grace)
    waits = [deadline - quiet + 0.005 for deadline in deadlines if deadline > quiet]
    return min([max(QUICKEST_POLL, quiet / 10), SLOWEST_POLL, *waits])


def _quiet(judged: Judged) -> float:
    active = judged.progress.session.active
    return judged.now.since(active) if judged.now and active else float("inf")


def _size(log: str) -> int:
    try:
        return os.path.getsize(log)
    except OSError:
        return -1


def _still_holds(lock: int) -> bool:
    """False once the home was deleted: the lock then keeps no other watchdog out."""
    return os.fstat(lock).st_nlink > 0
