"""Cost estimates. A model that no table knows has no price, not a price of zero."""

from fnmatch import fnmatchcase
from functools import lru_cache

from heeler.log.events import Event

Rates = dict[str, float]


def priced(usage: Event, overrides: dict[str, Rates]) -> Event:
    if usage["kind"] != "usage":
        return usage
    usd = estimate(usage.get("model", ""), usage["tokens"], overrides)
    return usage if usd is None else usage | {"usd": round(usd, 8)}


def estimate(model: str, tokens: dict[str, int], overrides: dict[str, Rates]) -> float | None:
    rates = overrides.get(model) or next((rates for name, rates in overrides.items() if fnmatchcase(model, name)), None)
    if rates:
        # A cache price that was left out is taken as the input's, which errs on the high side.
        return sum(size * rates.get(kind, rates["input"]) for kind, size in tokens.items()) / 1e6
    return _from_table(model, tokens) if model and _is_known(model) else None


@lru_cache(maxsize=256)
def _is_known(model: str) -> bool:
    return _from_table(model, {"input": 1, "output": 1, "cache_read": 0, "cache_write": 0}) is not None


def _from_table(model: str, tokens: dict[str, int]) -> float | None:
    """genai-prices' bundled table; it fetches nothing unless asked to."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens["input"] + tokens["cache_read"] + tokens["cache_write"],
        cache_read_tokens=tokens["cache_read"],
        cache_write_tokens=tokens["cache_write"],
        output_tokens=tokens["output"],
    )
    try:
        return float(calc_price(usage, model).total_price)
    except (LookupError, ValueError):
        return None
