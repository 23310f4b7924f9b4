"""Plain events, briefly."""

import itertools

START = {"kind": "start", "agent": "my-agent", "cwd": "/srv/app"}
PROMPT = {"kind": "prompt"}
END = {"kind": "end"}
_ids = itertools.count()


def call(command, tool="Bash", **fields):
    return {
        "kind": "call",
        "id": f"c{next(_ids)}",
        "tool": tool,
        "input": command if isinstance(command, dict) else {"command": command},
        **fields,
    }


def step(command, output="ok", error=None, tool="Bash", **fields):
    made = call(command, tool, **fields)
    return [made, {"kind": "result", "id": made["id"], "output": output, "error": error, **fields}]


def edit(old, new, file="app.py"):
    return step({"file_path": file, "old_string": old, "new_string": new}, "updated", tool="Edit")


def repeated(times, command="npm install", output="npm error 404", error=True, **fields):
    return [event for _ in range(times) for event in step(command, output, error, **fields)]


def fresh(times):
    return [event for _ in range(times) for event in step(f"cat file{next(_ids)}", f"content {next(_ids)}")]


def usage(input=0, cache_read=0, **fields):
    return {"kind": "usage", "id": f"m{next(_ids)}", "tokens": {"input": input, "cache_read": cache_read}, **fields}


def stop(text="Over."):
    return {"kind": "stop", "text": text}


LOOPING = (START, PROMPT, *repeated(5))
