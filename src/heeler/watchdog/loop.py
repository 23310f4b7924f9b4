"""The watchdog: steps each session when its log grows or its deadline comes."""

import os
import time
import traceback
from collections.abc import Callable

from heeler import home
from heeler.config.following import Following
from heeler.config.layers import Config
from heeler.errors import HeelerError
from heeler.judge.verdict import Status
from heeler.log.events import Event
from heeler.watchdog import adoption, heartbeat, progress, pruning, settled
from heeler.watchdog.chores import Chores
from heeler.watchdog.locks import Busy, locked
from heeler.watchdog.panes.background import PaneThread
from heeler.watchdog.responder import Responder
from heeler.watchdog.schedule import Schedule, is_live
from heeler.watchdog.step import Judged, Stepper
from heeler.watchdog.waking import Waking

TICK = 1.0
RETRY = 0.1
# The sweep finds what watchfiles missed. It is spaced so as to take this share of a core, or less.
SWEEP_SHARE = 0.001
IDLE_EXIT = 10.0
UPGRADE_CHECK = 10.0
# On leaving, the time that a message in flight still gets.
LAST_WORDS = 3.0


class Upgraded(Exception):
    """The installed code is no longer the code that runs."""


class Watchdog:
    def __init__(
        self, flags: dict[str, object], announce: Callable[[Judged], None], complain: Callable[[str], None]
    ) -> None:
        self._announce = announce
        self._complain = complain
        self._stepper = Stepper(Config(), patience=0.05)
        self._following = Following(**flags)
        self._faults: dict[str, str] = {}
        self._watched = Schedule()
        # For every log met: its size when last judged, and its status then.
        self._sizes: dict[str, int] = {}
        self._statuses: dict[str, tuple[Status, str]] = {}
        self._pending: set[str] = set()
        self._responder = Responder(Config(), complain)
        self._panes = PaneThread()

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
            self._panes.stop()
            self._watched.save_all()
            self._stepper.close()
            self._responder.finish(LAST_WORDS)

    def _serve(self, waking: Waking, lock: int, until_idle: bool) -> None:
        last_needed = time.monotonic()
        chores = Chores(self._reload_config, self._sweep, self._adopt, self._beat, self._prune, _notice_upgrade)
        while _still_holds(lock):
            chores.do_due()
            now = time.monotonic()
            pending, self._pending = self._pending, set()
            for log in [*pending, *(log for log in self._watched.take_due(now) if log not in pending)]:
                self._step(log)
            # Whoever watches `heartbeat_url` would take our leaving for a death.
            busy = self._responder.is_busy or self._panes.is_busy
            if self._watched or pending or busy or self._stepper.settings.heartbeat_url:
                last_needed = now
            elif until_idle and now - last_needed >= IDLE_EXIT:
                return
            deadline = min(chores.next_due, self._watched.next_due)
            changed = waking.wait(RETRY if self._pending else deadline - time.monotonic())
            self._pending |= {log for log in changed if _size(log) != self._sizes.get(log)}

    def _sweep(self) -> float:
        began = time.thread_time()
        self._pending |= self._grown()
        return min(30.0, max(2.0, (time.thread_time() - began) / SWEEP_SHARE))

    def _adopt(self) -> float:
        for log, start in adoption.orphans().items():
            self._step(log, start)
        return 2.0

    def _prune(self) -> float:
        if "config" not in self._faults:  # the user's own limits may be wider
            for log in pruning.prune(self._stepper.settings):
                self._forget(log)
        return pruning.EVERY

    def _grown(self) -> set[str]:
        return {entry.path for entry in settled.current() if entry.size != self._sizes.get(entry.path)}

    def _forget(self, log: str) -> None:
        self._watched.drop(log)
        for table in (self._sizes, self._statuses, self._faults):
            table.pop(log, None)

    def _reload_config(self) -> float:
        try:
            if config := self._following.news():
                self._configure(config)
        except HeelerError as fault:
            self._fault("config", str(fault))
        return TICK

    def _configure(self, config: Config) -> None:
        self._faults.pop("config", None)
        self._stepper.close()
        self._stepper = Stepper(config, patience=0.05)
        self._responder.configure(config)
        self._panes.configure(config)
        self._sizes.clear()  # every session may be judged otherwise now, or owe a message
        self._pending |= self._grown()

    def _beat(self) -> float:
        self._responder.ping()
        if self._panes.fault:
            self._fault("tmux", self._panes.fault)
        else:
            self._faults.pop("tmux", None)
        for text in self._stepper.ignoring.faults:
            self._fault(text, text)
        try:
            heartbeat.write(len(self._watched), list(self._faults.values())[:20])
            os.unlink(home.path("cache", "starting"))
        except OSError:
            pass
        return heartbeat.INTERVAL

    def _step(self, log: str, start: Event | None = None) -> None:
        if start is None and not os.path.exists(log):
            self._forget(log)
            return
        size = _size(log)
        try:
            judged = self._stepper.step(self._watched.progress_of(log), start)
        except Busy:
            self._pending.add(log)
            return
        except Exception as fault:  # one damaged log never stops the others
            self._watched.drop(log)
            if not isinstance(fault, OSError):  # a full disk is tried again at each sweep
                self._sizes[log] = size
                home.leave_note("errors.log", traceback.format_exc())
            self._fault(log, f"cannot judge {log}: {fault}")
            return
        self._faults.pop(log, None)
        self._tell(log, judged)
        self._responder.consider(judged)
        self._sizes[log] = max(size, judged.progress.tail.offset)
        self._watched.keep(judged, owes_more=self._responder.expects_more(judged))

    def _tell(self, log: str, judged: Judged) -> None:
        state = (judged.verdict.status, str(judged.verdict.action))
        before, self._statuses[log] = self._statuses.get(log), state
        session = judged.progress.session
        # Sessions that were over before we came are no change of status.
        news = (
            before is not None
            or is_live(judged)
            or time.time() - (session.active.wall if session.active else 0) < IDLE_EXIT
        )
        if state != before and news and session.lines:
            self._announce(judged)

    def _fault(self, subject: str, text: str) -> None:
        if self._faults.get(subject) != text:
            self._faults[subject] = text
            self._complain(text)


def _notice_upgrade() -> float:
    try:
        stamp = progress.code_stamp()
        if stamp != progress.CODE:
            time.sleep(1)  # an installer may be half way
            if stamp == progress.code_stamp():
                raise Upgraded
    except OSError:
        pass
    return UPGRADE_CHECK


def _size(log: str) -> int:
    try:
        return os.path.getsize(log)
    except OSError:
        return -1


def _still_holds(lock: int) -> bool:
    """False once the home was deleted: the lock then keeps no other watchdog out."""
    return os.fstat(lock).st_nlink > 0
