"""Who may use the server. A web page can reach loopback too, so Host and Origin are checked."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from heeler.server.identity import Options, is_loopback

TOKEN_HEADER = "x-heeler-token"
COOKIE_PREFIX = "heeler-"


@dataclass(frozen=True, slots=True)
class Access:
    token: str
    options: Options

    @property
    def cookie(self) -> str:
        """A browser shares cookies between ports."""
        return f"{COOKIE_PREFIX}{self.options.port}"

    def is_token(self, given: str | None) -> bool:
        return given is not None and hmac.compare_digest(given.encode("utf-8", "replace"), self.token.encode())

    def is_from_elsewhere(self, headers: Mapping[str, str]) -> bool:
        host = headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return True
        is_rebound = is_loopback(self.options.host) and not is_loopback(name)
        return is_rebound or headers.get("origin", f"http://{host}") not in (f"http://{host}", f"https://{host}")

    def against_proxying(self, headers: Mapping[str, str], has_token: bool) -> tuple[int, str] | None:
        # What an upstream answers must never run as a page with the dashboard's origin.
        if "sec-fetch-site" in headers or f"{self.cookie}=" in headers.get("cookie", ""):
            return 403, "the proxy does not serve browsers"
        if has_token or self.is_token(headers.get(TOKEN_HEADER)):
            return None
        if not is_loopback(self.options.host):
            return (
                401,
                "off loopback the proxy needs the server's token, in X-Heeler-Token or as /t/TOKEN before the path",
            )
        return (403, "the Host or Origin is not this server's") if self.is_from_elsewhere(headers) else None
