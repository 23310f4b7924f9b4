"""Starts the watchdog, detached, when none runs."""

from __future__ import annotations

import fcntl
import os
import re
import sys
import time

from heeler import home

# A watchdog that cannot start is not tried again on every call.
RETRY_AFTER = 5.0

# The watchdog belongs to no agent, so it gets no keys and no agent's settings.
ALLOWED = (
    *("HOME", "USER", "LOGNAME", "PATH", "LANG", "LC_ALL", "TZ", "TMPDIR"),
    *("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"),
)


def ensure_watchdog() -> None:
    if watchdog_runs() or not _wanted() or _tried_just_now():
        return
    environment = {name: os.environ[name] for name in ALLOWED if name in os.environ} | {"HEELER_HOME": home.root()}
    if os.fork():
        return
    try:
        os.setsid()
        if os.fork() == 0:
            os.chdir("/")
            # A client waits for whoever holds its pipes.
            os.dup2(os.open(os.devnull, os.O_RDWR), 0)
            os.dup2(0, 1)
            os.dup2(home.open_private(home.path("watchdog.log"), os.O_WRONLY | os.O_APPEND), 2)
            os.closerange(3, 1024)
            import signal

            signal.alarm(0)
            os.execve(sys.executable, [sys.executable, "-I", "-m", "heeler", "watch", "--until-idle"], environment)
    finally:
        os._exit(0)


def watchdog_runs() -> bool:
    try:
        descriptor = os.open(home.path("watchdog.lock"), os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def _wanted() -> bool:
    """Reads one key without tomllib, whose import alone would use up the hook's time."""
    off = ("false", "no", "off", "0")
    if variable := os.environ.get("HEELER_AUTOSTART"):
        return variable.strip().lower() not in off
    try:
        with open(home.path("config.toml"), encoding="utf-8-sig", errors="replace") as stream:
            config = stream.read().lower()
    except OSError:
        return True
    setting = "autostart" in config and re.search(r"""(?m)^[ \t"']*autostart[ \t"']*=[ \t"']*(\w+)""", config)
    return not (setting and setting[1] in off)


def _tried_just_now() -> bool:
    """The watchdog removes the mark once it runs."""
    mark = home.path("cache", "starting")
    try:
        if 0 <= time.time() - os.stat(mark).st_mtime < RETRY_AFTER:
            return True
    except FileNotFoundError:
        pass
    home.write_atomically(mark, b"")
    return False
