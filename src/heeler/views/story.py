"""What happened in a session, in order and in bounded space, for a trace to show."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from heeler.judge.fold import MALFORMED
from heeler.log.events import Event
from heeler.log.moment import parse_time

FIRST_ROWS = 500
LAST_ROWS = 1500
MOST_BEATS = 20_000
CALLS_KEPT = 300
SIGNS_OF_LIFE = ("call", "result", "usage", "prompt", "stop", "compact", "life", "output", "screen")
NOTES = {
    "prompt": "prompt",
    "stop": "answer",
    "failure": "failure",
    "blocked": "question",
    "retry": "retry",
    "compact": "compaction",
    "interrupt": "interrupted",
    "subagent_start": "subagent",
    "pause": "paused",
    "resume": "resumed",
    "denied": "denied",
    "halted": "halted",
    "refused": "refused",
    "sent_back": "sent back",
    "continuing": "waiting",
    "kill": "killed",
    "stopped": "stopped",
    "exit": "exit",
}


@dataclass(slots=True)
class Row:
    wall: float | None
    kind: str
    text: str
    result: str = ""
    # bad, stderr, note or empty
    tone: str = ""
    times: int = 1


@dataclass(slots=True)
class Story:
    first: list[Row] = field(default_factory=list)
    last: deque[Row] = field(default_factory=lambda: deque(maxlen=LAST_ROWS))
    left_out: int = 0
    # When there was life, and how much of it.
    beats: list[tuple[float, int]] = field(default_factory=list)
    began: float | None = None
    ended: float | None = None
    _calls: dict[object, Row] = field(default_factory=dict)
    _line: int = 0

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Story":
        story = cls()
        for stored in events:
            try:
                story.add(stored)
            except MALFORMED:
                continue
        return story

    def rows(self) -> list[Row]:
        """Equal neighbours become one row. Transcripts are read late, so time decides the order."""
        gap = [Row(None, "", f"{self.left_out:,} steps left out", tone="note")] if self.left_out else []
        parts = [self.first, gap, list(self.last)] if gap else [[*self.first, *self.last]]
        merged: list[Row] = []
        for row in (row for part in parts for row in sorted(part, key=lambda row: row.wall or 0)):
            if merged and (merged[-1].kind, merged[-1].text, merged[-1].result) == (row.kind, row.text, row.result):
                merged[-1].times += 1
            else:
                merged.append(Row(row.wall, row.kind, row.text, row.result, row.tone))
        return merged

    def add(self, stored: Event) -> None:
        kind, wall = stored["kind"], parse_time(stored.get("timestamp"))
        if wall is not None and kind not in ("alert", "ack", "mute", "opinion", "settings", "recovered"):
            self.began, self.ended = min(wall, self.began or wall), max(wall, self.ended or wall)
            if (
                kind in SIGNS_OF_LIFE
                and stored.get("fresh", True)
                and stored.get("sign") not in ("cpu", "keys", "lines")
            ):
                self._beat(wall - float(stored.get("ago", 0)), int(stored.get("lines", 1)) if kind == "output" else 1)
        if kind == "call":
            self._call(stored, wall)
        elif kind in ("result", "outcome") and (row := self._calls.get(stored.get("id"))):
            code = f"exit {stored['exit']}: " if stored.get("exit") and "Exit" not in stored.get("preview", "") else ""
            row.result, row.tone = f"{code}{stored.get('preview', '')}", "bad" if stored.get("error") else ""
        elif kind == "output":
            for number, at, stream, text in stored.get("shown", ()):
                self._output(int(number), float(at), str(stream), str(text))
        elif kind == "incident":
            self._keep(Row(wall, str(stored["status"]), str(stored["reason"]), tone="bad"))
        elif kind in NOTES:
            self._keep(Row(wall, NOTES[kind], str(stored.get("text", "")), tone="bad" if kind == "failure" else "note"))

    def _call(self, stored: Event, wall: float | None) -> None:
        actor = f"[{str(stored['actor'])[:8]}] " if "actor" in stored else ""
        row = Row(wall, str(stored.get("tool", "call")), f"{actor}{stored.get('preview', '')}")
        if "key" in stored and stored.get("id") in self._calls:
            return
        self._calls[stored.get("id")] = row
        if len(self._calls) > CALLS_KEPT:
            del self._calls[next(iter(self._calls))]
        self._keep(row)

    def _output(self, number: int, wall: float, stream: str, text: str) -> None:
        if number > self._line + 1:
            self._keep(Row(wall, "", f"{number - self._line - 1:,} lines not kept", tone="note"))
        self._line = max(self._line, number)
        self._keep(Row(wall, stream, text, tone="stderr" if stream == "stderr" else ""))

    def _keep(self, row: Row) -> None:
        if len(self.first) < FIRST_ROWS:
            self.first.append(row)
        else:
            self.left_out += len(self.last) == LAST_ROWS
            self.last.append(row)

    def _beat(self, wall: float, weight: int) -> None:
        self.beats.append((wall, max(weight, 1)))
        if len(self.beats) >= MOST_BEATS:
            pairs = zip(self.beats[::2], self.beats[1::2], strict=True)
            self.beats = [(later[0], earlier[1] + later[1]) for earlier, later in pairs]
