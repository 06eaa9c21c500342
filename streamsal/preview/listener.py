"""Where the preview listens."""

import errno
import os
import re
import socket

from streamsal.errors import OutputError, UsageError, cause

LOOPBACK = "127.0.0.1"
_PLACE = re.compile(r"(?:([\w.-]{1,253}):|\[([\w:.%]+)\]:)?(\d{1,5})", re.ASCII)


def parse(place: int | str) -> tuple[str, int]:
    """The host and the port of `[HOST:]PORT`."""
    found = _PLACE.fullmatch(str(place))
    if not found or int(found[3]) > 65535:
        raise UsageError(
            f"preview takes [HOST:]PORT, such as 8080 or 0.0.0.0:8080, not {str(place)!r}"
        )
    return found[1] or found[2] or LOOPBACK, int(found[3])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        *_, address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        problem = "no such host is known"
    except OSError as error:
        problem = {
            errno.EADDRINUSE: "the port is in use; choose another, or 0 for any that is free",
            errno.EADDRNOTAVAIL: "that is not an address of this machine",
        }.get(error.errno or 0) or (os.strerror(error.errno) if error.errno else cause(error))
    raise OutputError(f"cannot serve the preview on {authority(host, port)}: {problem}")


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
