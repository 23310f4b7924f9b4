"""The event vocabulary. docs/log-format.md describes each kind; stored fields never change their meaning."""

from __future__ import annotations

from heeler.log.redact import preview

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Event = dict[str, "Any"]
Json = dict[str, "Any"]

VERSION = 1
TOKEN_KINDS = ("input", "output", "cache_read", "cache_write")


def event(kind: str, **fields: object) -> Event:
    """An event without its empty fields."""
    return {"kind": kind, **{name: value for name, value in fields.items() if value is not None and value != ""}}


def call(call_id: str, tool: str, arguments: object) -> Event:
    from heeler.log.calls import describe_call

    return _with_id("call", call_id, describe_call(tool, arguments))


def result(call_id: str, output: object, error: bool | None = None, exit_code: int | None = None) -> Event:
    """`error` is None where the source cannot tell."""
    from heeler.log.outputs import describe_output

    if exit_code is not None:
        error = exit_code != 0
    described = _with_id("result", call_id, describe_output(as_text(output), error))
    if exit_code is not None:
        described["exit"] = exit_code
    return described


def usage(response_id: str, tokens: Json, model: str = "") -> Event:
    counts = {kind: count(tokens.get(kind)) for kind in TOKEN_KINDS}
    # The total is in the key so that a later, larger report of the same response gets through.
    key = response_id and f"usage:{response_id}:{sum(counts.values())}"
    return event("usage", id=response_id, key=key, tokens=counts, model=model)


def prompt(text: str, machine: bool = False) -> Event:
    return event("prompt", text=preview(text), machine=machine or None)


def stop(text: str, **fields: object) -> Event:
    from heeler.log.claims import find_claims

    return event("stop", text=preview(text), claims=find_claims(text) or None, **fields)


def failure(text: str, at: float | None) -> Event:
    from heeler.log.usage_limits import is_usage_limit, reset_time

    if is_usage_limit(text):
        return event("failure", text=preview(text), limit=True, resets=reset_time(text, at) if at else None)
    return event("failure", text=preview(text))


def well_formed_start(start: Event) -> Event:
    """Without fields of the wrong type, which would otherwise fail long after the line was read."""
    process, settings = as_object(start.get("process")), start.get("settings")
    sound = {name: isinstance(start.get(name), str) for name in ("agent", "cwd", "host", "pane", "transcript")} | {
        "since": isinstance(start.get("since"), int | float),
        "process": isinstance(process.get("pid"), int) and process["pid"] > 0,
        "settings": isinstance(settings, dict) and all(isinstance(layer, dict) for layer in settings.values()),
    }
    return {name: value for name, value in start.items() if sound.get(name, True)}


def as_text(value: object) -> str:
    """The text in a string, a list of content blocks or any other JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, dict):
        if isinstance(value.get("text"), str) and "type" in value:
            return str(value["text"])
        return "\n".join(f"{name}: {as_text(part)}" for name, part in sorted(value.items()))
    return "" if value is None else str(value)


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_name(value: object) -> str:
    """An id or a name from outside, bounded."""
    return "" if value is None else str(value)[:200]


def count(value: object) -> int:
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    return int(value) if isinstance(value, int | float) and 0 < value < 1e15 else 0


def _with_id(kind: str, call_id: str, fields: Json) -> Event:
    if call_id:
        return {"kind": kind, "id": call_id, "key": f"{kind}:{call_id}", **fields}
    return {"kind": kind, **fields}
