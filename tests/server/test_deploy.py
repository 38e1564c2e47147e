"""The proxy's configuration under a real nginx, and the container's health check."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pytest

from serving import Server, converse, free_port, wait_until
from synthetic import RATE, encode

ROOT = Path(__file__).parents[2]
NGINX = shutil.which("nginx")
needs_nginx = pytest.mark.skipif(not NGINX, reason="needs nginx on the PATH")


@contextmanager
def proxy(folder, *replica_ports):
    """Yield the host and port. All that nginx logs goes to nginx.log."""
    address = f"127.0.0.1:{free_port()}"
    site = (ROOT / "deploy/nginx.conf").read_text().replace("listen 8080", f"listen {address}")
    replica = re.search(r"server replica:8000.*;", site)[0]
    replicas = [replica.replace("replica:8000", f"127.0.0.1:{port}") for port in replica_ports]
    temporary = [f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    http = "\n".join([*temporary, site.replace(replica, "\n".join(replicas))])
    main = f"daemon off; master_process off; pid {folder}/pid; error_log stderr info; events {{}} http {{ {http} }}"
    (folder / "nginx.conf").write_text(main)
    with (folder / "nginx.log").open("a") as log:
        process = subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"], stdout=log, stderr=log)

    def is_listening():
        assert process.poll() is None, (folder / "nginx.log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"http://{address}/healthz")

    try:
        wait_until(is_listening)
        yield address
    finally:
        process.kill()
        process.wait()


@needs_nginx
def test_the_proxy_passes_over_a_draining_replica(server, tmp_path):
    large = encode(np.zeros(2 * RATE, np.int16)) + bytes(3_000_000)
    with (
        Server(tmp_path, default_model="ja-hmnet", shutdown_delay=60, shutdown_timeout=60) as draining,
        proxy(tmp_path, draining.port, server.port) as address,
    ):
        draining.process.send_signal(signal.SIGTERM)
        wait_until(lambda: httpx.get(f"{draining.url}/readyz").status_code == 503)
        for _ in range(2):
            response = httpx.post(f"http://{address}/v1/recognize?model=ja-hmnet", content=large, timeout=60)
            assert response.status_code == 200
        for _ in range(2):
            assert converse(f"ws://{address}/vosk", '{"eof": 1}') == ([{"text": ""}], 1000)
    refused = [json.loads(line) for line in draining.log.read_text().splitlines() if '"status": 503' in line]
    assert {line["method"] for line in refused} == {"POST", "WS"}


@needs_nginx
def test_the_proxy_logs_a_failure_without_its_key(tmp_path):
    with proxy(tmp_path, free_port()) as address:
        assert httpx.get(f"http://{address}/vosk?api_key=secret").status_code == 502
        wait_until(lambda: '"path":"/vosk","status":"502"' in (tmp_path / "nginx.log").read_text())
    assert "secret" not in (tmp_path / "nginx.log").read_text()


def test_the_health_check_ignores_a_proxy(server):
    command = json.loads(re.search(r"HEALTHCHECK.*?CMD (\[.*?\])\n", (ROOT / "Dockerfile").read_text(), re.S)[1])

    def exit_status(port):
        variables = {"HMNET_PORT": str(port), "http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}
        return subprocess.run(
            [sys.executable, *command[1:]], env=os.environ | variables, capture_output=True
        ).returncode

    assert exit_status(server.port) == 0
    assert exit_status(free_port()) == 1


def test_the_entry_point_starts_with_no_writable_folder(tmp_path):
    program = tmp_path / "hmnet"
    program.write_text('#!/bin/sh\necho "$1 ${NUMBA_CACHE_DIR:-uncached}"\n')
    program.chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.defpath}", "TMPDIR": str(tmp_path / "missing")}
    output = subprocess.check_output(["sh", ROOT / "deploy/entrypoint.sh", "serve"], env=variables, text=True)
    assert output == "serve uncached\n"
