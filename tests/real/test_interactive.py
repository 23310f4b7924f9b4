"""The clients' own terminal interfaces, in tmux."""

from tests.support.agents import Terminal
from tests.support.machine import eventually
from tests.support.model import Hang, Refuse, Say, Shell

BUILD = "touch started; until [ -e go ]; do sleep 0.1; done"
ESCALATED = {"sandbox_permissions": "require_escalated", "justification": "It writes", "yield_time_ms": 30_000}


def test_approved_long_command_stops_being_blocked(machine, model, agent):
    model.main = [Shell(BUILD, ESCALATED if agent.name == "codex" else {}), Say("Over.")]
    machine.watch()
    terminal = Terminal(machine, agent.interactive())
    row = machine.wait_for("BLOCKED")
    assert "touch started" in row["reason"]
    assert terminal.pane in row["reason"]
    eventually(lambda: machine.events("incident"))

    terminal.press_until("Enter", (machine.project / "started").exists)
    assert machine.wait_for("OK")["reason"].startswith("running Bash: touch started")
    (machine.project / "go").touch()
    row = machine.wait_for("COMPLETE")
    assert [incident["status"] for incident in row["incidents"]] == ["BLOCKED"]
    assert len(machine.logs()) == 1, "a title generator is no session"
    assert machine.events("start")[0]["interactive"] is True


def test_escape_is_idle(machine, model, agent):
    model.main = [Hang()]
    terminal = Terminal(machine, agent.interactive())
    assert model.hanging.wait(60), terminal.screen()
    terminal.press("Escape")
    assert machine.wait_for("IDLE", "check")["incidents"] == []


def test_escape_is_idle_without_the_interrupt_hook(machine, model, claude):
    machine.heeler("uninstall")
    machine.heeler("install", "--claude", "--scope", "project")
    model.main = [Hang()]
    terminal = Terminal(machine, claude.interactive())
    assert model.hanging.wait(60), terminal.screen()
    terminal.press("Escape")
    assert machine.wait_for("IDLE", "check")["incidents"] == []


def test_api_error_while_the_process_lives_on(machine, model, agent):
    model.main = [Refuse(402 if agent.name == "claude-code" else 400, "the model is on strike")]
    machine.watch()
    Terminal(machine, agent.interactive())
    assert "on strike" in machine.wait_for("FAILED", ended=False)["reason"]


def test_background_shell_is_idle_and_named(machine, model, claude):
    model.main = [Shell("sleep 300", {"run_in_background": True}), Say("Started it.")]
    Terminal(machine, [*claude.interactive(), "--allowedTools", "Bash"])
    machine.wait_for("IDLE", reason="stopped with something left running: sleep 300")


def test_approving_codex_hooks_once_holds_across_reinstalls(machine, model, codex):
    codex.trust = []
    terminal = Terminal(machine, codex.interactive())
    codex.approve_hooks(terminal)
    machine.wait_for("COMPLETE")
    assert machine.events("prompt")[0]["source"] == "hook"
    machine.heeler("install")
    assert "Codex trusts the hooks" in machine.heeler("doctor", code=None).stdout
