"""Asking Codex itself, with no model call."""

import json
import subprocess
import threading
from pathlib import Path

from heeler import __version__
from heeler.log.events import Json, as_object, as_objects
from heeler.log.tail import parse_line

TIMEOUT = 20


def list_hooks(project: Path) -> list[Json] | None:
    answer = _ask("hooks/list", {"cwds": [str(project)]})
    if answer is None:
        return None
    return [hook for folder in as_objects(answer.get("data")) for hook in as_objects(folder.get("hooks"))]


def _ask(method: str, params: Json) -> Json | None:
    messages = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "heeler", "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    pipe = subprocess.PIPE
    try:
        with subprocess.Popen(["codex", "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
            assert server.stdin and server.stdout
            deadline = threading.Timer(TIMEOUT, server.terminate)
            deadline.start()
            try:
                server.stdin.write("".join(json.dumps(message) + "\n" for message in messages).encode())
                server.stdin.flush()
                for line in server.stdout:
                    reply = parse_line(line) or {}
                    if reply.get("id") == 2:
                        return as_object(reply["result"]) if "result" in reply else None
            finally:
                deadline.cancel()
                server.terminate()
    except OSError:
        pass
    return None
