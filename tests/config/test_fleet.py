import tomllib

import pytest

from heeler.config import layers
from heeler.config.fleet import Fleet, fleet, overlay
from heeler.errors import HeelerError

URL, TOKEN = "https://heeler.example.workers.dev", "hush-0123456789abcdef"


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        (URL, "no table"),
        ({"token": TOKEN}, "url is missing"),
        ({"url": ""}, "url must be"),
        ({"url": "https://"}, "url must be"),
        ({"url": "https://example.com:port"}, "url must be"),
        ({"url": "https://me:hush@example.com"}, "url must be"),
        ({"url": "http://example.com"}, "https://"),
        ({"url": URL, "token": "hush"}, "token must be"),
        ({"url": URL, "token": "hush 0123456789abcdef"}, "token must be"),
        ({"url": URL, "tokn": TOKEN}, "did you mean token"),
        ({"url": URL, "interval": 0}, "interval must be"),
        ({"url": URL, "check_every": "2d"}, "check_every must be"),
        ({"url": URL, "share_text": "maybe"}, "share_text must be"),
    ],
)
def test_a_fault_is_named_without_the_secret(table, fault):
    with pytest.raises(HeelerError, match=fault) as raised:
        layers.parse_layer({"fleet": table}, "config.toml")
    assert "hush" not in str(raised.value)


def test_values_are_taken_as_people_write_them():
    table = {"URL": f" {URL}/", "token": f"{TOKEN}\n", "share-text": "yes", "interval": "1m"}
    assert fleet(table) == Fleet(URL, TOKEN, share_text=True, interval=60)


def test_variables_add_to_the_file_but_take_its_token_nowhere_else():
    in_file = Fleet(URL, TOKEN, share_text=True)
    assert overlay(in_file, {"HEELER_FLEET_HOST": "ci"})["fleet"] == Fleet(URL, TOKEN, host="ci", share_text=True)
    assert overlay(in_file, {"HEELER_FLEET_URL": "https://example.com"})["fleet"] == Fleet("https://example.com")
    assert overlay(None, {"HEELER_FLEET_URL": "", "HEELER_FLEET_TOKEN": ""}) == {}
    with pytest.raises(HeelerError, match="set HEELER_FLEET_URL"):
        overlay(None, {"HEELER_FLEET_TOKEN": TOKEN})


def test_config_never_shows_a_token(machine):
    machine.configure(f'[fleet]\nurl = "{URL}"\ntoken = "{TOKEN}"')
    for flags in ([], ["--json"]):
        shown = machine.heeler("config", *flags, env={"HEELER_FLEET_ADMIN_TOKEN": TOKEN}).stdout
        assert URL in shown and "HEELER_FLEET_ADMIN_TOKEN" in shown and "hush" not in shown


def test_the_templates_table_is_valid(machine):
    template = machine.heeler("config", "--template").stdout
    assert fleet(tomllib.loads(template.replace("\n# ", "\n"))["fleet"]).url == URL
