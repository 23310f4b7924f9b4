"""`heeler serve` on a scratch machine, and an upstream that shows and sends exact bytes."""

import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.machine import HEELER, PATIENCE, eventually


class Server:
    """An upstream is always given, so that no test can reach a provider."""

    def __init__(self, machine, upstream, *more, port=0, env=None):
        self.machine = machine
        self.process = machine.start(HEELER, "serve", "--port", port, "--upstream", upstream, *more, env=env)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.link, self.url, port, self.token = re.search(r"((http://[\d.]+:(\d+))/\?token=(\S+))", line).groups()
        self.port = int(port)
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE)

    def api(self, method, path, **options):
        return self.http.request(method, path, headers={"authorization": f"Bearer {self.token}"}, **options)

    def rows(self):
        return self.api("GET", "/api/sessions").json()["sessions"]

    def wait_for(self, **wanted):
        seen = []

        def look():
            seen[:] = self.rows()
            return [row for row in seen if wanted.items() <= row.items()]

        try:
            return eventually(look, 30)[0]
        except AssertionError:
            raise AssertionError(f"never {wanted}: {seen}") from None

    def stop(self):
        """Afterwards all that it has seen is in the logs."""
        self.process.terminate()
        self.process.wait(PATIENCE)
        self.http.close()


@dataclass
class Received:
    method: str
    target: str
    headers: list
    body: bytes


class Upstream:
    """`answer` gets the handler of each request."""

    def __init__(self, answer, tls=None):
        self.received = received = []

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = [(name.lower(), value) for name, value in self.headers.items()]
                received.append(Received(self.command, self.requestline.split()[1], headers, body))
                upstream.answer(self)

            do_GET = do_POST = do_DELETE = do_HEAD = serve

            def begin(self, status, *headers):
                self.send_response_only(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()

            def whole(self, body, status=200, headers=()):
                self.begin(status, *headers, ("content-length", str(len(body))))
                self.wfile.write(body)

            def stream(self, *headers):
                self.begin(200, ("content-type", "text/event-stream"), ("transfer-encoding", "chunked"), *headers)

            def chunk(self, piece):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

        upstream, self.answer = self, answer
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
