"""What a session's transcripts add to its log."""

import os
from dataclasses import dataclass, field

from heeler import clients
from heeler.judge.memory import Memory
from heeler.log import clock
from heeler.log.events import Event
from heeler.log.moment import Moment, parse_time
from heeler.sources import prices
from heeler.sources.transcripts import Transcripts
from heeler.watchdog.progress import Progress


@dataclass(slots=True)
class Logged:
    """The keys that a log is known to hold. One step may read more of them than a session remembers."""

    earlier: Memory
    since: set[str] = field(default_factory=set)

    def __contains__(self, key: object) -> bool:
        return key in self.since or key in self.earlier


def read(known: Progress) -> list[Event]:
    """All that has been written since the last time."""
    session = known.session
    path = session.about.get("transcript")
    if not path or session.agent not in clients.PACKAGES or not os.path.isfile(path):
        return []
    if known.transcripts is None or known.transcripts.path != path:
        known.transcripts = Transcripts(session.agent, path, float(session.about.get("since", 0)))
    return list(known.transcripts.read()) if known.transcripts.changed() else []


def news(known: Progress, told: list[Event], logged: Logged) -> list[Event]:
    """What of that belongs in the log."""
    found = []
    for happened in told:
        for fresh in known.ownership.news(happened, known.session, logged):
            logged.since.add(fresh.get("key", ""))
            found.append(_on_the_clock(prices.priced(fresh, known.settings.prices), known.session.active))
    return found


def _on_the_clock(told: Event, last: Moment | None) -> Event:
    """Puts a transcript's time on the clock that stops in sleep. In doubt it is later, which raises no alarm."""
    wall, now = parse_time(told.get("timestamp")), clock.now()
    if wall is None or now.clock is None:
        return clock.stamped([told], "transcript")[0]
    if last and last.clock is not None and last.boot == now.boot and wall >= last.wall:
        ticks = last.clock + wall - last.wall
    else:
        ticks = now.clock - (now.wall - wall)
    return told | {"boot": now.boot, "clock": round(min(ticks, now.clock), 3)}
