"""Where alerts arrive: an SMTP server, a web server and a command."""

import email
import email.policy
import socket
import threading
from http.server import ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.model import Handler


class Mailbox:
    def __init__(self):
        self.messages = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60)
        self._controller.start()

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return "250 OK"

    def close(self):
        self._controller.stop()


class Webhook(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received, self.pings = [], []
        self.status = 200
        self.waiting = False
        self.answering = threading.Event()
        self.answering.set()
        self.address = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def titles(self):
        return [message["title"].removeprefix("[heeler] ").partition(" in ")[0] for message in self.received]

    def table(self, more=""):
        return f'[[alert]]\nurl = "json://{self.address}/secret-topic"\n{more}\n'

    def close(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


class _Handler(Handler):
    def do_GET(self):
        self.server.pings.append(self.path)
        self.send(200, "text/plain", "ok")

    def do_POST(self):
        message = self.read_body()
        self.server.waiting = True
        self.server.answering.wait()
        if self.server.status == 200:
            self.server.received.append(message)
        self.send(self.server.status, "text/plain", "ok")
