"""No parser raises, whatever it is given."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from heeler import clients
from heeler.clients import plain
from heeler.clients.claude.wiring import EVENTS, NEWER_EVENTS
from heeler.errors import HeelerError
from heeler.log.tail import parse_line

WORDS = """
type subtype message content id name input usage model text tool_use tool_result tool_use_id is_error stop_reason
end_turn assistant user system api_error data agent_progress payload session_meta event_msg response_item
function_call arguments function_call_output custom_tool_call output item item_completed CommandExecution FileChange
changes command exit_code info token_count total_token_usage token_usage_record task_complete error call_id exec
exec_command tool_name tool_input Bash Edit tool_response tool_calls background_tasks questions prompt file stdout
timeout old_string tokens timestamp cwd sessionId
""".split()  # noqa: SIM905
ATOMS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=20)
    | st.sampled_from(WORDS)
)
VALUES = st.recursive(
    ATOMS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=6)
)
OBJECTS = st.dictionaries(st.sampled_from(WORDS), VALUES, max_size=8)
AGENTS = st.sampled_from(sorted(clients.PACKAGES))


@given(st.binary())
def test_line(line):
    assert isinstance(parse_line(line), dict | None)


@settings(max_examples=300)
@given(AGENTS, st.sampled_from(EVENTS + NEWER_EVENTS), OBJECTS)
def test_payload(agent, name, payload):
    json.dumps(clients.payloads(agent).translate(payload | {"hook_event_name": name}), allow_nan=False)


@settings(max_examples=300)
@given(AGENTS, st.sampled_from(WORDS), st.sampled_from(WORDS), OBJECTS)
def test_transcript_line(agent, outer, inner, fields):
    record = fields | {"type": outer, "payload": fields | {"type": inner}, "message": fields}
    json.dumps(clients.transcript(agent).new_reader().read(record, 1e9), allow_nan=False)


@settings(max_examples=300)
@given(st.sampled_from(plain.KINDS), OBJECTS)
def test_plain_event(kind, fields):
    try:
        json.dumps(plain.normalize(fields | {"kind": kind}, plain.time_of(fields)), allow_nan=False)
    except HeelerError as refusal:
        assert "timestamp" in str(refusal) or "tokens" in str(refusal)
