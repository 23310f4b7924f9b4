"""Which sessions the Worker has yet to hear of. There is no queue: the logs are compared with what was sent."""

import json
import os
import time
import traceback
from collections.abc import Iterator
from typing import NamedTuple

from heeler import home
from heeler.config.fleet import Fleet
from heeler.log.events import Json
from heeler.log.fingerprint import digest
from heeler.watchdog import catalog, home_log, survey
from heeler.watchdog.fleet import summary
from heeler.watchdog.fleet.sent import Record, Sent
from heeler.watchdog.step import Stepper

# Counters alone wait this many intervals: each summary is a written row, and the free plan has 100,000 a day.
COUNTERS_WAIT = 4
# A live session that does not change is still sent this often, to stay in the fleet's view.
REFRESH = 3600.0
SESSIONS_AT_ONCE = 25
BYTES_AT_ONCE = 200_000


class Entry(NamedTuple):
    log: str
    sent: Sent
    summary: Json


def news(stepper: Stepper, fleet: Fleet, record: Record, flush: bool) -> list[Entry]:
    """The newest first. With `flush`, counters do not wait."""
    logs = catalog.logs(survey.WEEK)
    for log in record.logs.keys() - set(logs):
        # A live session may be silent for longer than its log is listed.
        if record.logs[log].live and os.path.exists(log):
            logs.insert(0, log)
        else:
            del record.logs[log]
    entries = []
    for log in reversed(logs):
        try:
            if entry := _entry(stepper, fleet, record, log, flush):
                entries.append(entry)
        except OSError:
            continue
    return entries


def batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    """At least one, since an empty report is the machine's sign of life."""
    batch: list[Entry] = []
    room = BYTES_AT_ONCE
    for entry in entries:
        size = len(json.dumps(entry.summary))
        if batch and (size > room or len(batch) == SESSIONS_AT_ONCE):
            yield batch
            batch, room = [], BYTES_AT_ONCE
        batch.append(entry)
        room -= size
    yield batch


def _entry(stepper: Stepper, fleet: Fleet, record: Record, log: str, flush: bool) -> Entry | None:
    before = record.logs.get(log)
    now = Sent(os.path.getsize(log), home_log.read().paused, at=time.time())
    if before and not before.live and (before.size, before.home_paused) == (now.size, now.home_paused):
        return None
    try:
        judged = stepper.visit(log)
        told = summary.summarize(judged, fleet.share_text, now.home_paused) if judged.progress.session.lines else None
    except OSError:
        raise
    except Exception:  # one damaged log never stops the others
        home.leave_note("errors.log", traceback.format_exc())
        told = None
    if told is None:
        record.logs[log] = now
        return None
    now.live = told["live"]
    now.headline = summary.headline(judged) + digest(told["pause"])
    now.digest = digest(repr((told | {"quiet": None}, judged.progress.session.active)))
    if before and (before.headline, before.live) == (now.headline, now.live):
        changed = before.digest != now.digest
        wait = REFRESH if not changed else 0 if flush else COUNTERS_WAIT * fleet.interval
        if not changed and not now.live:
            before.size, before.home_paused = now.size, now.home_paused
            return None
        if 0 <= now.at - before.at < wait:
            return None
    return Entry(log, now, told)
