import json

import pytest

COMMENTED = """\
// mine
{
    "ui": {"theme": "http://example.com/*dark*/"}, /* keep */
    "hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "lint"}]}]}
}
"""


@pytest.fixture
def settings(machine):
    (machine.home / ".gemini").mkdir()
    return machine.home / ".gemini" / "settings.json"


@pytest.mark.parametrize("original", [COMMENTED, '{\n  // mine\n  "ui": {}\n}\n', "{ // mine\n}"])
def test_comments_outlive_install_and_uninstall(machine, settings, original):
    settings.write_text(original)
    machine.heeler("install")
    installed = settings.read_text()
    assert ("// mine" in installed, installed.count("# heeler")) == (True, 7)
    assert ("lint" in installed) == ("lint" in original)
    machine.heeler("install", "--gemini")
    assert settings.read_text() == installed
    assert "recorded a test event" in machine.heeler("doctor").stdout
    machine.heeler("uninstall", "--gemini")
    assert settings.read_text() == original


def test_comment_that_would_be_lost_stops_the_install(machine, settings):
    settings.write_text(original := '{"hooks": {\n// mine\n}}')
    assert "comment" in machine.heeler("install", "--gemini", code=2).stderr
    assert settings.read_text() == original


@pytest.mark.parametrize("switch", [{"enabled": False}, {"disabled": ["heeler"]}])
def test_doctor_sees_hooks_that_are_turned_off(machine, settings, switch):
    settings.write_text(json.dumps({"hooksConfig": switch}))
    machine.heeler("install", "--gemini")
    said = machine.heeler("doctor", code=1).stdout
    assert "turns all hooks off" in said or "disables our hooks" in said
