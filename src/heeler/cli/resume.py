from typing import Annotated

import typer

from heeler.cli.acting import log_named, stepping
from heeler.cli.shared import Everything, OptionalSession, complain, say
from heeler.views.text import printable
from heeler.watchdog import control, home_log
from heeler.watchdog.survey import survey


def command(
    session: OptionalSession = None,
    everything: Everything = False,
    note: Annotated[str, typer.Option(metavar="TEXT", help="The model gets this with its next call or prompt.")] = "",
) -> None:
    """Let a session go on. Old evidence does not trip it again, and its budgets count from here.

    Example: `heeler resume 3f2a --note "The package is called left-pad."`
    """
    with stepping() as stepper:
        if everything:
            judged = [
                found
                for found in survey(stepper, False, complain)
                if found.progress.session.paused or found.progress.session.shared_budget
            ]
        else:
            judged = [stepper.visit(log_named(session))]
        # A budget over all sessions would stop these again at once.
        if everything or any(found.progress.session.shared_budget for found in judged):
            control.resume_home()
            say("The budgets over all sessions count again from now.")
        for found in judged:
            resumed = control.resume(stepper, found.progress.log, note).progress.session
            say(printable(f"Resumed {resumed.id}."))
            if how := control.continuation(resumed):
                print(printable(how))
    if reason := home_log.read().paused:
        say(f"All sessions are still paused ({reason}): `heeler resume --all` lifts that.")
