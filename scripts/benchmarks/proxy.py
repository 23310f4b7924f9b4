"""What the proxy adds to a model call.

    scripts/isolated .venv/bin/python scripts/benchmarks/proxy.py [CALLS]

One client sends the same 200 kB requests to a scripted model on loopback, by turns directly and through
`heeler serve`, and times each to the last byte of its streamed reply. Every request holds a new tool result and
every reply a new call, so all are recorded and judged; the watchdog runs too. "Added" is the difference between
the two series' percentiles.
"""

import asyncio
import http.client
import json
import multiprocessing
import os
import platform
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import uvloop

SIZE = 200_000
PATHS = ("/v1/messages", "/v1/responses", "/v1/chat/completions")
OTHERS = 100
# Each other session streams for this long, a chunk at a time, and then asks again.
OTHERS_REPLY, OTHERS_CHUNK_EVERY = 10.0, 0.25
# The model's time to answer and the agent's time between calls. With none, all of heeler's work is on the path.
PACES = {"20 ms model, 20 ms tool": 0.02, "no pause at all": 0.0}


def turn(path, number):
    call, arguments, output = f"call_{number}", {"command": f"cat {number}.py"}, f"line {number} of a file\n" * 100
    if path == "/v1/messages":
        return [
            {"role": "assistant", "content": [{"type": "tool_use", "id": call, "name": "bash", "input": arguments}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call, "content": output}]},
        ]
    function = {"name": "bash", "arguments": json.dumps(arguments)}
    if path == "/v1/responses":
        return [
            {"type": "function_call", "call_id": call, **function},
            {"type": "function_call_output", "call_id": call, "output": output},
        ]
    return [
        {"role": "assistant", "tool_calls": [{"id": call, "function": function}]},
        {"role": "tool", "tool_call_id": call, "content": output},
    ]


def requests(path):
    """Each with its number, which tells the model what call to make next."""
    history = [{"role": "user", "content": "Read the code"}]
    while len(json.dumps(history)) < SIZE:
        history += turn(path, -len(history))
    field = "input" if path == "/v1/responses" else "messages"
    head = json.dumps({"model": "gpt-4o", "stream": True, "tools": [{}], field: history})[:-2]
    for number in range(10**9):
        yield number, f"{head}, {json.dumps(turn(path, number))[1:]}}}".encode()


def reply(path, number):
    """A chunk of text, to be sent many times, and the events that end the reply."""
    call, arguments = f"call_{number}", {"command": f"cat {number}.py"}
    function, usage = {"name": "bash", "arguments": json.dumps(arguments)}, {"input_tokens": 50_000, "output_tokens": 9}
    if path == "/v1/messages":
        block = {"type": "tool_use", "id": call, "name": "bash", "input": arguments}
        events = [
            {"type": "content_block_delta", "index": 0, "delta": {"text": "word "}},
            {"type": "content_block_start", "index": 1, "content_block": block},
            {"type": "message_delta", "usage": usage},
            {"type": "message_stop"},
        ]
    elif path == "/v1/responses":
        events = [
            {"type": "response.output_text.delta", "delta": "word "},
            {"type": "response.output_item.done", "item": {"type": "function_call", "call_id": call, **function}},
            {"type": "response.completed", "response": {"usage": usage}},
        ]
    else:
        events = [
            {"choices": [{"delta": {"content": "word "}}]},
            {"choices": [{"delta": {"tool_calls": [{"index": 0, "id": call, "function": function}]}}]},
            {"usage": {"prompt_tokens": 50_000, "completion_tokens": 9}},
        ]
    lines = [f"data: {json.dumps(event)}\n\n".encode() for event in events]
    return [b"%x\r\n%s\r\n" % (len(line), line) for line in lines]


async def answer(reader, writer):
    try:
        while head := (await reader.readuntil(b"\r\n\r\n")).decode().lower():
            headers = dict(re.findall(r"(\S+): (.*)\r", head))
            await reader.readexactly(int(headers["content-length"]))
            text, *ending = reply(head.split()[1], int(headers["x-number"]) + 1)
            if pace := float(headers.get("x-pace", 0)):
                await asyncio.sleep(pace)
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n")
            for _ in range(10 if "x-pace" in headers else round(OTHERS_REPLY / OTHERS_CHUNK_EVERY)):
                writer.write(text)
                if "x-pace" not in headers:
                    await asyncio.sleep(OTHERS_CHUNK_EVERY)
            writer.write(b"".join(ending) + b"0\r\n\r\n")
    except (asyncio.IncompleteReadError, OSError, RuntimeError):
        writer.close()


def model(listening):
    async def serve():
        await (await asyncio.start_server(answer, sock=listening)).serve_forever()

    uvloop.run(serve())


def others(port):
    async def session(place):
        await asyncio.sleep(OTHERS_REPLY * place / OTHERS)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        path = PATHS[place % len(PATHS)]
        for number, body in requests(path):
            head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\nx-loop-session: other-{place}\r\nx-number: {number}"
            writer.write(f"{head}\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body)
            await reader.readuntil(b"\r\n0\r\n\r\n")

    async def all_of_them():
        await asyncio.gather(*map(session, range(OTHERS)))

    uvloop.run(all_of_them())


def measure(ports, path, session, pace, calls):
    connections = [http.client.HTTPConnection("127.0.0.1", port) for port in ports]
    series = [[], []]
    bodies = requests(path)
    # In blocks, so that calls through the proxy follow each other with no direct call between to rest it.
    while len(series[0]) < calls:
        block = [next(bodies) for _ in range(25)]
        for connection, times in zip(connections, series, strict=True):
            for number, body in block:
                headers = {"x-loop-session": session, "x-number": number, "x-pace": str(pace)}
                began = time.perf_counter()
                connection.request("POST", path, body, headers)
                response = connection.getresponse()
                text = response.read()
                times.append((time.perf_counter() - began) * 1000)
                assert response.status == 200, text
                time.sleep(pace)
    direct, proxied = (statistics.quantiles(times, n=100) for times in series)
    return direct[49], proxied[49] - direct[49], proxied[98] - direct[98]


def report(title, ports, calls, server):
    print(f"\n{title:<50}  direct p50  added p50  added p99  server CPU a call")
    for name, pace in PACES.items():
        for path in PATHS:
            before = sum(server.cpu_times()[:2])
            direct, median, worst = measure(ports, path, f"{title} {name} {path}", pace, calls)
            cpu = (sum(server.cpu_times()[:2]) - before) / calls * 1000
            print(f"  {name:<25}{path:<23}{direct:9.1f} ms{median:8.1f} ms{worst:8.1f} ms{cpu:16.1f} ms", flush=True)


def main():
    calls = int(sys.argv[1]) if sys.argv[1:] else 300
    print(__doc__.partition("[CALLS]")[2].strip())
    print(f"\n{calls} calls a line; {os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
    listening = socket.create_server(("127.0.0.1", 0), backlog=500)
    direct = listening.getsockname()[1]
    helpers = [multiprocessing.get_context("fork").Process(target=model, args=(listening,), daemon=True)]
    helpers[0].start()
    with tempfile.TemporaryDirectory() as home:
        heeler, env = [sys.executable, "-m", "heeler"], {"HOME": home, "HEELER_AUTOSTART": "false"}
        quiet = {"env": env, "stderr": subprocess.DEVNULL, "text": True}
        watchdog = subprocess.Popen([*heeler, "watch"], stdout=subprocess.DEVNULL, **quiet)
        command = [*heeler, "serve", "--port", "0", "--upstream", f"http://127.0.0.1:{direct}"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, **quiet)
        try:
            ports = direct, int(re.search(r":(\d+)/", server.stdout.readline())[1])
            measure(ports, PATHS[0], "warming up", 0, 25)
            report("Alone", ports, calls, psutil.Process(server.pid))
            helpers.append(multiprocessing.get_context("fork").Process(target=others, args=ports[1:], daemon=True))
            helpers[1].start()
            time.sleep(OTHERS_REPLY + 1)
            report(f"With {OTHERS} other sessions streaming", ports, calls, psutil.Process(server.pid))
            assert helpers[1].is_alive(), "the other sessions did not last"
        finally:
            for process in (*helpers[::-1], server, watchdog):
                process.terminate()
            server.wait()
            watchdog.wait()
        logs = list(Path(home, ".heeler/sessions").glob("*.jsonl"))
        results = sum(log.read_text().count('"kind":"result"') for log in logs)
        print(f"\nRecorded: {results} results in {len(logs)} sessions.")


if __name__ == "__main__":
    main()
