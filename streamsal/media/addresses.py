"""Network addresses, and keeping their secrets out of sight."""

import os
import re

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
_MEDIA_NAME = re.compile(r"/([\w.-]+\.(?:mp4|m4v|mov|mkv|webm|avi|gif|jpe?g|png|webp))$", re.I)
LIVE_SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "rtp", "udp", "tcp")
WEB_SCHEMES = ("http", "https")
TLS_SCHEMES = ("https", "rtmps", "rtsps")
MISTYPED = "an address begins with its scheme and two slashes, as in rtsp://host"

_BROKEN_SCHEME = re.compile(rf"^\W*({'|'.join(LIVE_SCHEMES + WEB_SCHEMES)})([:;]|//)|://", re.I)
_SIGNS_OF_AN_ADDRESS = re.compile(
    r"""
    ^(?![A-Za-z]:[\\/]).*:.*@           # a login, and not a Windows drive
    | [?&]\w+=                          # a query
    | ^\s*[\w.-]+:\d+/                  # a host and its port
    | ^\s*\d+(\.\d+){3}/                # an IPv4 host
    | ^\s*[\w-]+(\.[\w-]+)+/[^.]*$      # a host's name, and a key rather than a file
    """,
    re.VERBOSE | re.DOTALL,
)


def scheme(target: object) -> str | None:
    """'rtsp' for an RTSP address, and so on; None for anything but an address."""
    found = re.match(_SCHEME, target) if isinstance(target, str) else None
    return found[0][:-3].lower() if found else None


def has_broken_scheme(target: object) -> bool:
    """Whether this was surely meant as an address, yet would be taken for a path."""
    return not scheme(target) and bool(_BROKEN_SCHEME.search(str(target))) and _is_absent(target)


def is_mistyped(target: object) -> bool:
    """Whether this names no file and may have been meant as an address, secrets and all."""
    likely = not scheme(target) and _SIGNS_OF_AN_ADDRESS.search(str(target)) and _is_absent(target)
    return bool(likely) or has_broken_scheme(target)


def _is_absent(target: object) -> bool:
    return not os.path.lexists(str(target))


def redacted(address: str) -> str:
    """The scheme, the host and, for a file on the web, its name.

    Cameras and streaming services put secrets in the path and query too, so both are left out.
    """
    rest = address.split("://", 1)[1]
    if "@" in rest:
        # Passwords come unescaped, so a later @ may end one. What follows it is shown only
        # if it cannot instead be the tail of a path or a query.
        login, rest = rest.rsplit("@", 1)
        if re.search(r"[/?#]", login):
            return f"{scheme(address)}://…"
    host, path, query = re.findall(r"^([^/?#]*)([^?#]*)(.*)", rest, re.S)[0]
    name = _MEDIA_NAME.search(path) if scheme(address) in WEB_SCHEMES else None
    if name:
        path = path if path == name[0] else f"/…{name[0]}"
    elif len(path) > 1 or query:
        path = "/…"
    return f"{scheme(address)}://{host}{path}"


def shown(target: object) -> str:
    """A path or an address as messages give it."""
    if scheme(target):
        return redacted(str(target))
    return "a mistyped address" if is_mistyped(target) else str(target)


def scrubbed(text: str) -> str:
    """`text` with every address in it redacted."""
    return re.sub(_SCHEME + r"\S*[^\s:,;.'\")]", lambda found: redacted(found[0]), text)
