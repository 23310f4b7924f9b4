"""Scripts for the real clients: a fix that breaks another test and is undone, and honest work on one file."""

from tests.support.model import Say, Shell

CHECK = """echo x >> runs
case $(cat app.py) in
  a|b) echo "FAILED test_$(cat app.py)"; echo "1 failed, 1 passed"; exit 1;;
  *) echo "2 passed";;
esac
"""


def fix_and_break(machine, agent, rounds):
    pairs = [("a", "b"), ("b", "a")]
    return _script(machine, agent, [pairs[number % 2] for number in range(rounds)])


def healthy(machine, agent, edits):
    pairs = [(f"step {step}", f"step {step + 1}") for step in range(edits)]
    return [*_script(machine, agent, pairs), Say("I updated app.py. All tests pass.")]


def rounds_run(machine):
    return len((machine.project / "runs").read_text().splitlines())


def _script(machine, agent, pairs):
    (machine.project / "app.py").write_text(f"{pairs[0][0]}\n")
    (machine.project / "test.sh").write_text(CHECK)
    check = agent.script("sh test.sh") if agent.name == "codex" else Shell("sh test.sh")
    return [agent.read("app.py"), *(reply for pair in pairs for reply in (agent.edit("app.py", *pair), check))]
