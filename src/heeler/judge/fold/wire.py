"""Events read off the wire."""

from heeler.judge.fold.arrival import Handler

HANDLERS: dict[str, Handler] = {}
