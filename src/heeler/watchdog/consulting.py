"""When the watchdog asks for a second opinion by itself: once an incident, and once a doubtful stretch."""

from heeler.errors import HeelerError
from heeler.judge.verdict import Action, Status
from heeler.log import clock, store
from heeler.log.events import event
from heeler.watchdog import progress
from heeler.watchdog.judged import Judged
from heeler.watchdog.locks import Busy, locked
from heeler.watchdog.step import Stepper

DOUBTFUL_FOR = 3


def subject(judged: Judged) -> str | None:
    """The incident or doubtful stretch that wants an opinion and has none."""
    known, verdict = judged.progress, judged.verdict
    if not known.settings.second_opinion:
        return None
    if known.incidents.open:
        # The subagent knows no other states, and most short stalls pass.
        fits = verdict.status in (Status.LOOP, Status.RUNAWAY, Status.STALL) and verdict.action is not Action.WAIT
        wanted = [known.incidents.open["id"]] if fits else []
    else:
        doubted = [actor for actor in known.session.actors.values() if actor.doubted_for >= DOUBTFUL_FOR]
        wanted = [f"doubt-{actor.doubted.line}" for actor in doubted if actor.doubted and known.session.working]
    return next((name for name in wanted if name not in known.responses.opinions), None)


def consult(stepper: Stepper, log: str) -> None:
    from heeler.watchdog import opinion

    try:
        with locked(progress.cache_path(log, "opinion.lock"), patience=0):
            judged = stepper.visit(log)
            if (name := subject(judged)) is None:
                return
            try:
                answer = opinion.ask(judged)
            except (HeelerError, OSError) as fault:
                answer = {"error": str(fault)}
            store.append(log, clock.stamped([event("opinion", id=name, **answer)], "watchdog"))
    except Busy:
        return  # cron or the watchdog is asking already
