"""Which servers are trusted: those that the system trusts, and those of `SSL_CERT_FILE`.

`ssl` is imported where it is used, as it loads slowly and only addresses need it.
"""

import atexit
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from ssl import SSLContext

_PORTS = {"https": 443, "rtmps": 443, "rtsps": 322}
_PATIENCE = 3  # seconds


def tls_options() -> dict[str, str]:
    """For FFmpeg, whose build in PyAV looks for certificates only where Red Hat keeps them."""
    bundle = _bundle()
    return {"tls_verify": "1"} | ({"ca_file": bundle} if bundle else {})


def tls_context() -> "SSLContext":
    """The same trust, for Python's own connections."""
    import ssl

    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # FFmpeg takes home-made certificates.
    if bundle := _bundle():
        context.load_verify_locations(bundle)
    return context


def distrust(error: object) -> str | None:
    """What to say if `error`, or its reason, is a refused certificate."""
    for each in error, getattr(error, "reason", None):
        if why := getattr(each, "verify_message", None):
            return (
                f"the server's certificate is not trusted ({why.rstrip('.')}); "
                "to trust it, name its issuer's PEM file in SSL_CERT_FILE"
            )
    return None


def certificate_problem(address: str) -> str | None:
    """FFmpeg calls a refused certificate an I/O error, so shake hands again to learn more."""
    import socket

    try:
        parts = urlsplit(address)
        place = parts.hostname, parts.port or _PORTS[parts.scheme]
        with socket.create_connection(place, _PATIENCE) as plain:
            tls_context().wrap_socket(plain, server_hostname=parts.hostname).close()
    except (OSError, ValueError) as error:
        return distrust(error)
    return None


def _bundle() -> str | None:
    import ssl

    # The second is where Debian keeps them, for a Python that was built elsewhere.
    system = ssl.get_default_verify_paths().openssl_cafile, "/etc/ssl/certs/ca-certificates.crt"
    named = (*system, os.environ.get("SSL_CERT_FILE", ""))
    return _joined(*sorted({os.path.realpath(name) for name in named if os.path.isfile(name)}))


@cache
def _joined(*files: str) -> str | None:
    """FFmpeg takes a single file."""
    if len(files) < 2:
        return files[0] if files else None
    with tempfile.NamedTemporaryFile(prefix="streamsal-", suffix=".pem", delete=False) as joined:
        atexit.register(Path(joined.name).unlink, missing_ok=True)
        joined.write(b"\n".join(Path(file).read_bytes() for file in files))
    return joined.name
