"""Moves a `Session` on by one event."""

from collections.abc import Callable
from typing import NamedTuple

from heeler.judge import runaway
from heeler.judge.actor import Actor
from heeler.judge.rules import Rules
from heeler.judge.session import Question, Session, Turn
from heeler.judge.step import Step
from heeler.judge.verdict import Cause
from heeler.log.events import Event
from heeler.log.moment import Moment, moment_of

KEYS_KEPT = 400
OPEN_KEPT = 256
RECENT_KEPT = 32
ACTORS_KEPT = 256
ABOUT = ("agent", "cwd", "host", "pane", "interactive", "process", "transcript", "since", "settings")


class Arrival(NamedTuple):
    event: Event
    at: Moment | None
    cause: Cause
    actor: str
    # Transcripts are read after the fact, so their events may be older than some already folded.
    from_transcript: bool

    def predates(self, wall: float | None) -> bool:
        return self.from_transcript and self.at is not None and wall is not None and self.at.wall < wall


def fold(session: Session, event: Event) -> None:
    """Unknown kinds and repeated keys change nothing. May raise on fields of the wrong type."""
    handler = HANDLERS.get(event.get("kind", ""))
    source = event.get("source")
    if handler is None or (source == "notify" and session.hooked) or _is_repeat(session, event):
        return
    session.lines += 1
    at = moment_of(event)
    session.hooked = session.hooked or source == "hook"
    if session.started is None and at:
        session.started = at.wall
    cause = Cause(session.lines, event.get("id") if event["kind"] != "usage" else None, at and at.wall)
    arrival = Arrival(event, at, cause, str(event.get("actor", "")), source == "transcript")
    handler(session, arrival)
    runaway.update(session, cause)


def retune(session: Session, rules: Rules) -> None:
    """New settings hold from here on."""
    session.rules = rules
    for actor in session.actors.values():
        last = actor.trail.steps[-1] if actor.trail.steps else None
        actor.loop = actor.loop if actor.loop and actor.score >= rules.loop_threshold else None
        actor.rescore(rules, Cause(last.line, last.id, last.wall) if last else session.active_by)
    runaway.update(session, session.active_by)


def _is_repeat(session: Session, event: Event) -> bool:
    key = event.get("key")
    if key is None:
        return False
    if key in session.keys:
        return True
    session.keys[key] = None
    if len(session.keys) > KEYS_KEPT:
        del session.keys[next(iter(session.keys))]
    return False


def _alive(session: Session, arrival: Arrival) -> None:
    if not arrival.predates(session.active and session.active.wall):
        session.active, session.active_by, session.retrying = arrival.at, arrival.cause, ""


def _progress(session: Session, arrival: Arrival) -> None:
    if not arrival.predates(session.progressed and session.progressed.wall):
        session.progressed, session.progressed_by = arrival.at, arrival.cause
        session.spend.since_progress = 0
        session.polling_since = None


def _open_turn(session: Session, arrival: Arrival) -> None:
    if arrival.predates(session.closed_by.wall) or arrival.predates(session.ended_by.wall):
        return
    session.turn, session.ending = Turn.OPEN, None
    session.work.inspected = False


def _close_turn(session: Session, arrival: Arrival, turn: Turn) -> None:
    session.turn, session.closing, session.closed_by = turn, arrival.event, arrival.cause
    _drop_actor_work(session, "")


def _drop_actor_work(session: Session, actor: str) -> None:
    for step in [step for step in session.open if step.actor == actor]:
        _retire(session, step)
    session.questions.pop(actor, None)


def _retire(session: Session, step: Step) -> None:
    session.open.remove(step)
    session.recent = [*session.recent[1 - RECENT_KEPT :], step]


def _actor(session: Session, arrival: Arrival, name: str) -> Actor:
    actor = session.actors.pop(name, None)
    if actor is None:
        actor = Actor()
        if name and arrival.at:
            session.spawned = [*session.spawned[-1000:], arrival.at.wall]
        if len(session.actors) >= ACTORS_KEPT:
            del session.actors[next(other for other in session.actors if other)]
    session.actors[name] = actor
    return actor


def _start(session: Session, arrival: Arrival) -> None:
    event = arrival.event
    session.id = str(event.get("session", session.id))
    first_only = {name: session.about[name] for name in ("since", "cwd") if name in session.about}
    session.about |= {name: event[name] for name in ABOUT if name in event} | first_only
    if session.ending is not None and not arrival.predates(session.ended_by.wall):
        session.turn, session.ending = Turn.NONE, None
        session.about |= {} if "process" in event else {"process": None}
        _actor(session, arrival, "").forgive()
    session.work.baseline = session.work.baseline or event.get("workspace")
    if session.turn is not Turn.OPEN:
        _alive(session, arrival)


def _prompt(session: Session, arrival: Arrival) -> None:
    _alive(session, arrival)
    if arrival.actor or arrival.predates(session.turn_began):
        return
    if not arrival.event.get("machine"):
        session.typed = arrival.at
        session.spawned.clear()
        for actor in session.actors.values():
            actor.forgive()
        _progress(session, arrival)
    if session.turn is not Turn.OPEN or not arrival.event.get("machine"):
        session.questions.pop("", None)
    _open_turn(session, arrival)
    session.turn_began = arrival.at.wall if arrival.at else 0.0


def _call(session: Session, arrival: Arrival) -> None:
    step = Step.of(arrival.event, arrival.cause.line, arrival.cause.wall)
    actor = _actor(session, arrival, step.actor)
    session.calls += 1
    _alive(session, arrival)
    if not step.actor or session.turn is Turn.NONE:
        _open_turn(session, arrival)
    _answer(session, arrival, None)
    siblings = [other for other in session.open if other.actor == step.actor]
    if siblings and "batch" not in arrival.event and not arrival.from_transcript:
        step.batch = siblings[-1].batch
    session.open.append(step)
    if len(session.open) > OPEN_KEPT:
        _retire(session, session.open[0])
    # Some agents report calls and no results. A call made again unanswered has brought nothing.
    if siblings and siblings[-1].fingerprint == step.fingerprint and step.effect != "spawn":
        for unanswered in (siblings[-1], step):
            if unanswered.outcome is None and _is_scored(unanswered):
                unanswered.outcome = ""
                actor.trail.add(unanswered, arrival.from_transcript)
        actor.rescore(session.rules, arrival.cause)


def _result(session: Session, arrival: Arrival) -> None:
    _alive(session, arrival)
    step = _find(session.open, arrival)
    if step is None:
        # What is learnt of a call that was closed already: its exit code, or a result read after the stop.
        step = _find(session.recent[::-1], arrival) if "id" in arrival.event else None
        if step is None or (step.outcome is not None and arrival.event["kind"] != "outcome"):
            return
    else:
        _retire(session, step)
    _answer(session, arrival, step)
    if arrival.event.get("cancelled"):
        return
    if step.outcome and step.effect == "edit" and not step.failed:
        session.work.edits -= 1  # counted again below, by what is known now
    actor = _actor(session, arrival, step.actor)
    was_scored = step.outcome is not None and _is_scored(step)
    step.settle(arrival.event)
    session.work.add(step)
    if was_scored:
        actor.trail.reconsider(step)
    elif _is_scored(step) and not arrival.predates(session.typed and session.typed.wall):
        actor.trail.add(step, arrival.from_transcript)
    if not was_scored and (actor.trail.remember(step) or step.ignored):
        _progress(session, arrival)
    elif step.effect == "poll":
        session.polling_since = session.polling_since or session.progressed or arrival.at
    actor.rescore(session.rules, Cause(arrival.cause.line, step.id, arrival.cause.wall))


def _find(steps: list[Step], arrival: Arrival) -> Step | None:
    """With no id, a result answers its actor's oldest open call."""
    call = arrival.event.get("id")
    matches = [step for step in steps if (step.id == call if call is not None else step.actor == arrival.actor)]
    return next((step for step in matches if step.actor == arrival.actor), matches[0] if matches else None)


def _is_scored(step: Step) -> bool:
    return step.effect != "poll" and not step.ignored


def _usage(session: Session, arrival: Arrival) -> None:
    after_progress = not arrival.predates(session.progressed and session.progressed.wall)
    session.spend.add(arrival.event, arrival.cause.wall, after_progress)
    _alive(session, arrival)
    if arrival.actor:
        _actor(session, arrival, arrival.actor)
    if not arrival.from_transcript:
        _answer(session, arrival, None)
        if session.turn is Turn.NONE:
            _open_turn(session, arrival)


def _blocked(session: Session, arrival: Arrival) -> None:
    event = arrival.event
    if event.get("reminder") and session.questions:
        for question in session.questions.values():
            question.certain = True
        return
    candidates = [step for step in session.open if step.actor == arrival.actor and step.tool == event.get("tool")]
    exact = [step for step in candidates if step.fingerprint == event.get("fingerprint")]
    step = (exact or candidates)[-1] if candidates else None
    text = str(event.get("text", ""))
    session.questions[arrival.actor] = Question(text, arrival.cause, arrival.at, step, not event.get("request"))
    if len(session.questions) > ACTORS_KEPT:
        del session.questions[next(iter(session.questions))]
    _alive(session, arrival)


def _answer(session: Session, arrival: Arrival, settled: Step | None) -> None:
    """A question about a call stands until that call ends; any other, until its actor goes on."""
    actor = settled.actor if settled else arrival.actor
    question = session.questions.get(actor)
    if question and (question.step is settled if question.step else not arrival.predates(question.cause.wall)):
        del session.questions[actor]


def _unblocked(session: Session, arrival: Arrival) -> None:
    session.questions.clear()
    session.typed = arrival.at
    _alive(session, arrival)


def _compact(session: Session, arrival: Arrival) -> None:
    _alive(session, arrival)
    if not arrival.event.get("manual"):
        actor = _actor(session, arrival, arrival.actor)
        actor.trail.compact()
        actor.rescore(session.rules, arrival.cause)


def _retry(session: Session, arrival: Arrival) -> None:
    if not arrival.predates(session.active and session.active.wall):
        session.retrying = str(arrival.event.get("text", ""))


def _stop(session: Session, arrival: Arrival) -> None:
    if arrival.actor:
        _subagent_stop(session, arrival)
        return
    if arrival.predates(session.turn_began):
        return
    _alive(session, arrival)
    _close_turn(session, arrival, Turn.STOPPED)
    session.work.inspected = False
    if "subagents" in arrival.event:
        running = dict(arrival.event["subagents"])
        for name in set(session.subagents) - set(running):
            _finish_subagent(session, name)
        session.subagents = running
    actor = _actor(session, arrival, "")
    actor.trail.refused_stops = actor.trail.refused_stops + 1 if arrival.event.get("repeated") else 0
    actor.rescore(session.rules, arrival.cause)


def _failure(session: Session, arrival: Arrival) -> None:
    if arrival.actor:
        _subagent_stop(session, arrival)
    elif not arrival.predates(session.turn_began) and not (arrival.from_transcript and session.turn is Turn.FAILED):
        _alive(session, arrival)
        _close_turn(session, arrival, Turn.FAILED)


def _interrupt(session: Session, arrival: Arrival) -> None:
    if arrival.actor:
        _subagent_stop(session, arrival)
    elif session.turn is Turn.OPEN and not arrival.predates(session.turn_began):
        _alive(session, arrival)
        _close_turn(session, arrival, Turn.INTERRUPTED)
        session.questions.clear()
        for name in list(session.subagents):
            _finish_subagent(session, name)
        if session.about.get("interactive") and not arrival.event.get("inferred"):
            session.typed = arrival.at
            _actor(session, arrival, "").forgive()


def _subagent_start(session: Session, arrival: Arrival) -> None:
    _alive(session, arrival)
    _actor(session, arrival, arrival.actor)
    if len(session.subagents) < 4 * ACTORS_KEPT:
        session.subagents[arrival.actor] = str(arrival.event.get("text", "subagent"))


def _subagent_stop(session: Session, arrival: Arrival) -> None:
    _alive(session, arrival)
    if arrival.actor:
        _finish_subagent(session, arrival.actor)


def _finish_subagent(session: Session, name: str) -> None:
    session.subagents.pop(name, None)
    _drop_actor_work(session, name)
    if name in session.actors:
        session.actors[name].forgive()


def _end(session: Session, arrival: Arrival) -> None:
    if session.ending is None:
        session.ending, session.ended_by = arrival.event, arrival.cause
        session.questions.clear()


def _workspace(session: Session, arrival: Arrival) -> None:
    session.work.inspected = True
    session.work.changed = arrival.event.get("changed")
    session.work.missing = [str(path) for path in arrival.event.get("missing", ())]


def _budget(session: Session, arrival: Arrival) -> None:
    session.shared_budget = str(arrival.event.get("text", ""))


HANDLERS: dict[str, Callable[[Session, Arrival], None]] = {
    "start": _start,
    "prompt": _prompt,
    "call": _call,
    "result": _result,
    "outcome": _result,
    "usage": _usage,
    "blocked": _blocked,
    "unblocked": _unblocked,
    "compact": _compact,
    "retry": _retry,
    "stop": _stop,
    "failure": _failure,
    "interrupt": _interrupt,
    "subagent_start": _subagent_start,
    "subagent_stop": _subagent_stop,
    "end": _end,
    "exit": _end,
    "workspace": _workspace,
    "budget": _budget,
}
