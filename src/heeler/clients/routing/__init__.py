"""How each agent is pointed at the proxy for one run, with no change to its files."""

from heeler.clients.routing import aider, claude, codex
from heeler.clients.routing.parts import Plan
from heeler.errors import HeelerError

PLANNERS = {"claude": claude.plan, "codex": codex.plan, "aider": aider.plan}


def plan(program: str, arguments: list[str]) -> Plan:
    """Raises HeelerError, with the reason, if the proxy cannot read this agent's calls."""
    if program not in PLANNERS:
        raise HeelerError(f"the proxy cannot read the API that {program} uses")
    return PLANNERS[program](arguments)
