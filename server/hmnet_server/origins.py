"""Which web pages may use the server. CORS only hides answers from other pages; this keeps them from causing work."""

import ipaddress
import re

from starlette.datastructures import Headers

from hmnet_server.errors import ForbiddenError
from hmnet_server.settings import ServerSettings


def check_origin(headers: Headers, settings: ServerSettings) -> None:
    origin = headers.get("origin")
    if origin is None or origin in settings.allowed_origins or "*" in settings.allowed_origins:
        return
    if not _is_own_page(origin, headers, settings):
        raise ForbiddenError("pages from this origin may not use the server; see HMNET_ALLOWED_ORIGINS")


def _is_own_page(origin: str, headers: Headers, settings: ServerSettings) -> bool:
    host_and_port = origin.partition("://")[2]
    if host_and_port not in (headers.get("host"), headers.get("x-forwarded-host")):
        return False
    if settings.api_keys or not _is_loopback(settings.host):
        return True
    # Another site can point its own name at loopback and so appear to be the same origin (DNS rebinding).
    host = re.sub(r":\d+$", "", host_and_port).strip("[]")
    return _is_loopback(host)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
