from typing import Annotated

import typer

from heeler import clients
from heeler.cli.shared import Claude, Codex, DryRun, Scope, chosen_agents, say
from heeler.setup import install


def command(
    claude: Claude = False,
    codex: Codex = False,
    scope: Annotated[
        Scope, typer.Option(help="All your projects, this one (to commit), or this one for you alone.")
    ] = Scope.USER,
    dry_run: DryRun = False,
) -> None:
    """Wire heeler into the agents named, or into all that are found.

    Example: `heeler install --claude --scope project`
    """
    agents = chosen_agents(claude, codex) or install.found_agents()
    edits = install.plan_install(agents, scope)
    if dry_run:
        for edit in edits:
            print(install.diff(edit))
        say("Dry run: nothing was changed.")
        return
    install.install(agents, scope, edits)
    for edit in edits:
        say(f"Wrote {edit.path}")
    for agent in agents:
        wiring = clients.wiring(agent)
        say(f"{wiring.TITLE} is wired ({scope} scope).")
        for finding in wiring.examine(scope, install.project_root()):
            if not finding.ok:
                say(f"  {finding.text}. To mend: {finding.mend}.")
    if not agents:
        say("Found neither Claude Code nor Codex: run `heeler install` again once you have one.")
    say("`heeler status` shows sessions from now on; `heeler doctor` checks the wiring.")
