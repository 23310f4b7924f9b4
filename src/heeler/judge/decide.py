"""A session and the time give a verdict."""

from collections.abc import Callable

from heeler.judge import blocked, failed, fake_goal, looping, runaway, stall
from heeler.judge.session import Session, Turn
from heeler.judge.verdict import Status, Verdict
from heeler.judge.wording import duration
from heeler.log.moment import Moment

LINGERS_AFTER = 30.0

# The first that finds something decides.
CHECKS: tuple[Callable[[Session, Moment | None], Verdict | None], ...] = (
    failed.check_death,
    runaway.check,
    blocked.check,
    looping.check,
    failed.check_cut_short,
    fake_goal.check,
    stall.check,
)


def trouble(session: Session, now: Moment | None) -> Verdict | None:
    """Without `now`, rules about time are skipped."""
    for check in CHECKS:
        if verdict := check(session, now):
            return verdict
    return None


def decide(session: Session, now: Moment | None) -> Verdict:
    return trouble(session, now) or _calm(session, now)


def _calm(session: Session, now: Moment | None) -> Verdict:
    quiet = now.since(session.active) if now and session.active else 0.0
    if session.halted:
        return Verdict(Status.IDLE, "halted by a pause")
    if session.working:
        doing = stall.running(session)
        reason = f"running {doing}" if doing else "waiting on the model"
        return Verdict(Status.OK, f"{reason}, {duration(quiet)}" if quiet >= 1 else reason)
    if session.turn is Turn.NONE:
        return (
            Verdict(Status.COMPLETE, "ended with nothing asked")
            if session.ending
            else Verdict(Status.IDLE, "nothing asked yet")
        )
    if session.turn is not Turn.STOPPED:
        inferred = session.turn is Turn.INTERRUPTED and session.closing.get("inferred")
        return Verdict(Status.IDLE, "back at its prompt" if inferred else "interrupted by its user")
    left = ", ".join([*session.closing.get("background", ()), *session.subagents.values()])
    if session.ending:
        return Verdict(Status.COMPLETE, f"the session ended, abandoning {left}" if left else "the session ended")
    if left:
        return Verdict(Status.IDLE, f"stopped with something left running: {left}")
    if session.about.get("interactive") is False and session.about.get("process") and quiet >= LINGERS_AFTER:
        return Verdict(Status.COMPLETE, f"the turn ended {duration(quiet)} ago, but the process lingers")
    return Verdict(Status.COMPLETE, "the turn ended")
