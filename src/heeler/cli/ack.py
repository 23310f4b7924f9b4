from heeler.cli.acting import log_named, sent_elsewhere, stepping
from heeler.cli.shared import Everything, OptionalSession, complain, say
from heeler.log.redact import printable
from heeler.watchdog import control
from heeler.watchdog.survey import survey


def command(session: OptionalSession = None, everything: Everything = False) -> None:
    """Stop the reminders of an open incident. The next incident alerts again.

    Example: `heeler ack --all`
    """
    with stepping() as stepper:
        if not everything and sent_elsewhere(stepper, session, "ack"):
            return
        sessions = list(survey(stepper, False, complain)) if everything else [stepper.visit(log_named(session))]
        troubled = [judged for judged in sessions if judged.progress.incidents.open]
        for judged in troubled:
            control.acknowledge(stepper, judged.log)
            say(printable(f"Acknowledged {judged.verdict.status} in {judged.session.id}."))
    if not troubled:
        say("No incident is open.")
