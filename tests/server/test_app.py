import json
import mimetypes
import re

import httpx
import pytest
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus

from hmnet_server.app import create_app
from serving import converse


def test_an_unknown_socket_is_refused_with_the_right_addresses(server):
    with pytest.raises(InvalidStatus, match="404") as raised:
        converse(f"{server.ws}/v1/streams")
    assert "/v1/stream," in json.loads(raised.value.response.body)["error"]["message"]


def test_scripts_have_their_type_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    create_app()
    assert mimetypes.guess_type("app.js")[0] == "text/javascript"


def test_the_pages_files_are_checked_for_changes_on_each_visit():
    client = TestClient(create_app())
    for path in ("/", "/page/index.html"):
        assert client.get(path).headers["cache-control"] == "no-cache"


def test_the_api_reference_is_served_whole(server):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', httpx.get(f"{server.url}/docs").text)
    assert len(addresses) >= 2
    for address in addresses:
        assert address.startswith("/")
        assert httpx.get(server.url + address).status_code == 200
