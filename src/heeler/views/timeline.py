"""A session's activity over time, with its silences and its repeating stretch, as SVG."""

import math
from itertools import pairwise

from heeler.views.markup import Html, tag

BARS = 100
HEIGHT = 72
# A silence is marked when it takes up this share of the whole, and lasts a second.
GAP_SHARE = 0.08

Span = tuple[float, float]


def elapsed(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02d}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02d}m"


def timeline(beats: list[tuple[float, int]], whole: Span, repeating: Span | None, incidents: list[float]) -> Html:
    began, length = whole[0], max(whole[1] - whole[0], 0.001)

    def place(wall: float) -> float:
        return min(100.0, max(0.0, 100 * (wall - began) / length))

    def band(kind: str, span: Span, label: str) -> Html:
        left, right = place(span[0]), place(span[1])
        left = min(left, 99.0)
        return tag(
            f"g.{kind}",
            tag("rect", tag("title", label), x=f"{left:.2f}%", width=f"{max(right - left, 1):.2f}%", height=HEIGHT),
            tag("text", label, x=f"{(left + right) / 2:.2f}%", y=15) if right - left >= 18 else None,
        )

    moments = sorted([*whole, *(wall for wall, _ in beats)])
    gaps = [span for span in pairwise(moments) if span[1] - span[0] >= max(1.0, length * GAP_SHARE)]
    marks = [f"{min(place(wall), 99.8):.2f}%" for wall in incidents]
    drawing = tag(
        "svg",
        *(band("gap", span, f"silent {elapsed(span[1] - span[0])}") for span in gaps),
        band("repeat", repeating, "repeating") if repeating else None,
        *_bars([(place(wall), weight) for wall, weight in beats]),
        *(tag("line.incident", x1=x, x2=x, y1=0, y2=HEIGHT) for x in marks),
        height=HEIGHT,
        role="img",
        aria_label="Activity over time",
    )
    shown = {"activity": beats, "silence": gaps, "repeating": repeating, "incident": incidents}
    legend = [tag(f"span.key.{name}", name) for name, present in shown.items() if present]
    return tag("figure", drawing, tag("figcaption", tag("span", "0s"), tag("span", *legend), elapsed(length)))


def _bars(placed: list[tuple[float, int]]) -> list[Html]:
    sums: dict[int, int] = {}
    for percent, weight in placed:
        bar = min(int(percent * BARS / 100), BARS - 1)
        sums[bar] = sums.get(bar, 0) + weight
    tallest = math.log1p(max([3, *sums.values()]))
    heights = {bar: max(4, round((HEIGHT - 22) * math.log1p(total) / tallest)) for bar, total in sums.items()}
    return [
        tag("rect.bar", x=f"{100 * bar / BARS}%", y=HEIGHT - height, width=f"{80 / BARS}%", height=height)
        for bar, height in heights.items()
    ]
