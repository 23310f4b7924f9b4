from heeler.cli.judging import judge_named
from heeler.cli.shared import LatestSession
from heeler.config import layers
from heeler.views.explanation import explanation


def command(session: LatestSession = None) -> None:
    """Show the signals, their values and the calls behind a verdict. It also takes any file that `replay` reads."""
    print("\n\n".join(map(explanation, judge_named(session, layers.load(), write=False))))
