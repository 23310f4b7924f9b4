"""Panes on a tmux server of the test's own, and `heeler tmux` watching them."""

import json
import shlex
import threading

import pytest

from tests.support.agents import Terminal
from tests.support.machine import HEELER, eventually

SHELL = ["env", "PS1=demo$ ", "bash", "--norc", "--noprofile"]


class Panes(Terminal):
    """Its first pane is a shell, so that the server outlives the others."""

    def __init__(self, machine, columns=100):
        super().__init__(machine, SHELL, columns)
        self.shell = self.pane
        self.wait_for("demo$")

    def open(self, command):
        """The new pane becomes the one that `screen`, `wait_for` and `press` mean."""
        command = command if isinstance(command, str) else shlex.join(map(str, command))
        self.pane = self.tmux("new-window", "-dP", "-F", "#{pane_id}", command).strip()
        return self.pane

    def type(self, line):
        self.press("-l", line)
        self.press("Enter")

    def keep_dead_panes(self):
        self.tmux("set", "-g", "remain-on-exit", "on")

    def once(self, *arguments):
        return {row["pane"]: row for row in self.machine.rows("tmux", "--once", "--socket", self.socket, *arguments)}


class Watcher:
    def __init__(self, panes, *arguments):
        self.panes, self.rows = panes, []
        self.process = panes.machine.start(HEELER, "tmux", "--json", "--socket", panes.socket, *arguments)
        assert "Watching" in (said := self.process.stderr.readline()), said
        self._passed = {}
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self.rows.append(json.loads(line))

    def statuses(self, pane):
        return [row["status"] for row in self.rows if row["pane"] == pane]

    def wait_for(self, status, pane=None):
        """The pane's next row with this status."""
        pane = pane or self.panes.pane

        def look():
            assert self.process.poll() is None, self.process.stderr.read()
            return status in self.statuses(pane)[self._passed.get(pane, 0) :]

        try:
            eventually(look)
        except AssertionError as error:
            seen = [(row["pane"], row["status"], row["reason"]) for row in self.rows]
            screen = self.panes.machine.run("tmux", "-u", "-S", self.panes.socket, "capture-pane", "-pt", pane).stdout
            pytest.fail(f"never {status} ({error}): {seen}\n{screen.strip()}\n{self.panes.machine.events()[-6:]}")
        self._passed[pane] = self.statuses(pane).index(status, self._passed.get(pane, 0)) + 1
        return [row for row in self.rows if row["pane"] == pane][self._passed[pane] - 1]
