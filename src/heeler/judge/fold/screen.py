"""Events read off a tmux pane."""

from heeler.judge.fold.arrival import Handler

HANDLERS: dict[str, Handler] = {}
