"""Events of a wrapped command."""

from heeler.judge.fold.arrival import Handler

HANDLERS: dict[str, Handler] = {}
