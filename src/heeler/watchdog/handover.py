"""What the hook runs at a stop when the guard is on. Prints the evidence if the goal is fake."""

import sys
from contextlib import closing

from heeler.config.following import Following
from heeler.judge.verdict import Status
from heeler.log import clock, store
from heeler.log.events import event
from heeler.watchdog.step import Stepper


def main(log: str) -> None:
    following = Following()
    following.look()
    with closing(Stepper(following.config, patience=3.0)) as stepper:
        judged = stepper.visit(log)
    if judged.verdict.status is Status.FAKE_GOAL and judged.progress.settings.guard:
        store.append(log, clock.stamped([event("sent_back", text=judged.verdict.reason)], "watchdog"))
        print(
            f"heeler, a watchdog, checked your last message. The agent {judged.verdict.reason}."
            " Finish the work, or say plainly what is not done."
        )


if __name__ == "__main__":
    main(sys.argv[1])
