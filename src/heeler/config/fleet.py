"""The [fleet] table."""

from dataclasses import dataclass

from heeler.config import values


@dataclass(frozen=True, slots=True, repr=False)
class Fleet:
    url: str
    token: str


def fleet(value: object) -> Fleet:
    table = values.table(value)
    return Fleet(values.web_address(table.get("url")), str(table.get("token", "")))
