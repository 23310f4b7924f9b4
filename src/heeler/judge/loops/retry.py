"""What failed is tried again, with nothing changed."""

from heeler.judge.loops.signal import Evidence, alike, last_run, short
from heeler.judge.loops.trail import Trail

LIMIT = 5
WINDOW = 20
# Reading a file once more costs less than a failure, and may have a reason.
REREAD = 0.625


def measure(trail: Trail) -> Evidence | None:
    if not trail.steps or not (trail.steps[-1].failed or trail.steps[-1].stale):
        return None
    last = trail.steps[-1]
    unchanged = last_run(trail.last(WINDOW), lambda step: not step.changes)
    reruns = [step for step in unchanged if step.fingerprint == last.fingerprint and step.ends_like(last)]
    if not last.failed:
        if last.effect != "read":
            return None
        summary = f"read {len(reruns)} times with nothing changed ({short(last.label)})"
        return Evidence(len(reruns) * REREAD, summary, reruns)
    variants = last_run(trail.steps, lambda step: bool(step.signature) and step.ends_like(last) and alike(step, last))
    steps = max(reruns, variants, key=len)
    tries = len({step.batch for step in steps})
    if tries < 2:
        return None
    return Evidence(
        tries, f"{short(last.label)} failed {tries} times with little changed ({short(last.output)})", steps
    )
