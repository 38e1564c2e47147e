"""A real server in its own process, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

HMNET = [sys.executable, "-m", "hmnet_cli"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def converse(url, *messages, **options):
    """Send messages; return the JSON replies and the close code."""
    replies = []
    with connect(url, max_queue=None, **options) as connection:
        with suppress(ConnectionClosed):
            for message in messages:
                connection.send(message)
        with suppress(ConnectionClosed):
            while True:
                replies.append(json.loads(connection.recv(60)))
    return replies, connection.close_code


class Server:
    """`hmnet serve`, with settings by their names in lower case. `command` stands in for `hmnet`."""

    def __init__(self, folder, command=HMNET, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ws = f"ws://127.0.0.1:{self.port}"
        self.models = folder / "models"
        self.log = folder / "server.log"
        self._command = command
        self._settings = {"port": self.port, "models": self.models, "shutdown_delay": 0} | settings

    def __enter__(self):
        variables = {f"HMNET_{name.upper()}": str(value) for name, value in self._settings.items()}
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*self._command, "serve"], env=os.environ | variables, stderr=log)
        try:
            wait_until(self._ready, 300)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def metric(self, name, **headers):
        families = text_string_to_metric_families(httpx.get(f"{self.url}/metrics", headers=headers).text)
        return sum(sample.value for family in families for sample in family.samples if sample.name == name)

    def _ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz").is_success
