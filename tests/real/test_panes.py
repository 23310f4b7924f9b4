"""The clients' own screens, live, in narrow and wide panes."""

import shlex
from contextlib import closing

import pytest

from tests.support.agents import Claude, Codex
from tests.support.gemini import Gemini, GeminiModel
from tests.support.machine import eventually
from tests.support.model import Hang, Model, Refuse, Say, Shell
from tests.support.panes import Panes, Watcher

BUILD = "touch started; until [ -e go ]; do sleep 0.1; done"
ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "It writes", "yield_time_ms": 30_000}
QUOTING = (
    "It asked:\n\n```\nDo you want to proceed?\n❯ 1. Yes\n  2. No\nesc to cancel\n```\n\nAPI Error: 500. Go on? (y/n)"
)


@pytest.fixture(params=[Claude, Codex, Gemini], ids=lambda kind: kind.name)
def client(request, machine):
    with closing(GeminiModel() if request.param is Gemini else Model()) as model:
        agent = request.param(machine, model)
        agent.model = model
        yield agent


def build(client):
    return Shell(BUILD, ESCALATED if client.name == "codex" else {})


def ask(panes, model, text):
    panes.press("-l", text)
    panes.wait_for(text)
    panes.press_until("Enter", lambda: model.heard(text))


@pytest.mark.parametrize("columns", [60, 200])
def test_screen_alone_tells_each_state(machine, client, columns):
    model = client.model
    model.main = [build(client), Say(QUOTING)]
    panes = Panes(machine, columns)
    watcher = Watcher(panes, "--stall-threshold", "3")
    panes.type(shlex.join(client.interactive()))

    row = watcher.wait_for("BLOCKED")
    assert (row["agent"], "touch started" in row["reason"]) == (client.name, True), row["reason"]
    panes.press_until("Enter", (machine.project / "started").exists)
    watcher.wait_for("OK")
    eventually(lambda: machine.events("screen")[-1]["state"] == "running")
    (machine.project / "go").touch()
    watcher.wait_for("COMPLETE")
    panes.wait_for("Go on? (y/n)")
    assert panes.once()[panes.pane]["status"] == "COMPLETE", "prose that quotes a prompt is no prompt"

    model.main = [Hang()]
    ask(panes, model, "task two")
    watcher.wait_for("STALL")
    panes.press("Escape")
    watcher.wait_for("IDLE")

    model.main = [Refuse(402 if client.name == "claude-code" else 400, "the model is on strike")]
    ask(panes, model, "task three")
    assert "strike" in watcher.wait_for("FAILED")["reason"]
    assert len(machine.logs()) == 1


def test_pane_with_hooks_is_one_session(machine, client):
    machine.heeler("install", client.flag)
    client.model.main = [build(client), Say("Over.")]
    panes = Panes(machine)
    watcher = Watcher(panes)
    panes.open(client.interactive())
    watcher.wait_for("BLOCKED")
    eventually(lambda: [event for event in machine.events("screen") if event.get("joined") and "text" in event])
    panes.press_until("Enter", (machine.project / "started").exists)
    machine.wait_for("OK")
    (machine.project / "go").touch()
    row = machine.wait_for("COMPLETE")
    assert (row["calls"], row["pane"], len(machine.logs())) == (1, panes.pane, 1)
    assert [incident["status"] for incident in row["incidents"]] == ["BLOCKED"]
    assert panes.once()[panes.pane]["session"] == row["session"]


def test_dialog_before_start_up_moves_into_the_session(machine, model, codex):
    """In Codex's shared daemon, whose hooks know of no pane."""
    panes = Panes(machine)
    watcher = Watcher(panes)
    panes.open(["codex", "Fix the bug"])
    assert "Hooks need review" in watcher.wait_for("BLOCKED")["reason"]
    codex.approve_hooks(panes)
    eventually(lambda: [log.name.startswith("tmux-") for log in machine.logs()] == [False])
    row = machine.wait_for("COMPLETE", pane=panes.pane)
    assert [incident["status"] for incident in row["incidents"]] == ["BLOCKED"]


def test_headless_claude_code_lives_by_its_transcript(machine, model):
    machine.configure("stall_threshold = 12\ntool_timeout = 12")
    claude = Claude(machine, model)
    model.main = [*(Shell(f"sleep 2; echo {number}") for number in range(9)), Hang()]
    panes = Panes(machine)
    watcher = Watcher(panes)
    panes.open(claude.headless())
    watcher.wait_for("STALL")
    assert model.hanging.is_set()
