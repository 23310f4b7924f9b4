import pytest

from heeler.log.redact import preview
from tests.support.secrets import CORE, PLANTED


@pytest.mark.parametrize("text", PLANTED)
@pytest.mark.parametrize("padding", [0, 150, 175, 190])
def test_secret_is_gone_wherever_the_preview_is_cut(text, padding):
    assert CORE[:6] not in preview("x" * padding + " " + text)


def test_aws_key_id():
    assert preview("id AKIA" + "A1" * 8) == "id [redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "pytest -k test_token_expiry",
        "git checkout task-1234567890123456789",
        "12 passed in 0.3s",
        "git clone ssh://git@example.com/a",
    ],
)
def test_ordinary_text_is_kept(text):
    assert preview(text) == text


def test_preview_is_one_short_printable_line():
    assert preview("\x1b[31mred\x1b[0m\nnext\x07\u202e") == "red next"
    assert len(preview("word " * 1000)) == 200
