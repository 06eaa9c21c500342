"""HTTP through Python, for what FFmpeg's own cannot do. Import it late: it loads slowly."""

import io
import re
import shutil
import tempfile
from base64 import b64encode
from http.client import HTTPException
from typing import IO, Any
from urllib.error import HTTPError
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit
from urllib.request import HTTPCookieProcessor, HTTPSHandler, Request, build_opener

import av

from streamsal import __version__
from streamsal.errors import cause
from streamsal.media.addresses import WEB_SCHEMES, scheme
from streamsal.media.tls import distrust, tls_context, tls_options

_PLAYLIST = b"#EXTM3U"
_LINK = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]*', re.MULTILINE)
_FAILURES = (OSError, ValueError, HTTPException)


class WebError(OSError):
    """Holds no address, and so no secret."""

    def __init__(self, error: Exception) -> None:
        self.untrusted = distrust(error)
        self.status = error.code if isinstance(error, HTTPError) else None
        reason = getattr(error, "reason", error)
        why = cause(reason) if isinstance(reason, OSError) else "the transfer failed"
        why = "no answer" if isinstance(reason, TimeoutError) else why.lower()
        super().__init__(self.untrusted or (f"HTTP error {self.status}" if self.status else why))


class Web:
    """One source's requests, which share their cookies."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._opener = build_opener(HTTPSHandler(context=tls_context()), HTTPCookieProcessor())
        self._opener.addheaders = [("User-Agent", f"streamsal/{__version__}")]

    def download(self, address: str) -> IO[bytes]:
        copy = tempfile.TemporaryFile()  # noqa: SIM115  (The caller keeps it.)
        try:
            with self._get(address) as response:
                shutil.copyfileobj(response, copy)
        except _FAILURES as error:
            raise WebError(error) from None
        copy.seek(0)
        return copy

    def is_playlist(self, address: str) -> bool:
        try:
            with self._get(address) as response:
                return response.read(len(_PLAYLIST)) == _PLAYLIST
        except _FAILURES as error:
            raise WebError(error) from None

    def open_part(self, address: str, flags: int, options: dict[str, str]) -> IO[bytes]:
        """An `io_open` for HLS, whose demuxer does not hand our certificates on to its requests."""
        if scheme(address.removeprefix("crypto+")) not in WEB_SCHEMES:
            raise OSError("its playlist names something that is not on the web")
        if address.startswith("crypto+"):
            return self._decrypted(address, options)
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        try:
            with self._get(address, f"bytes={start}-{end - 1}" if end else None) as response:
                data = response.read()
        except _FAILURES as error:
            raise WebError(error) from None
        if end and response.status != 206:  # The server has sent the whole.
            data = data[start:end]
        if data.startswith(_PLAYLIST) and response.url != _request(address).full_url:
            # The demuxer cannot learn of the redirection, so its links are made absolute.
            text = data.decode(errors="replace")
            data = _LINK.sub(lambda link: urljoin(response.url, link[0]), text).encode()
        return io.BytesIO(data)

    def _decrypted(self, address: str, options: dict[str, str]) -> IO[bytes]:
        """Python has no AES, but FFmpeg's "data" format gives the bytes of any of its protocols."""
        options = options | tls_options()
        with av.open(address, format="data", options=options, timeout=self._timeout) as segment:
            return io.BytesIO(b"".join(map(bytes, segment.demux())))

    def _get(self, address: str, span: str | None = None) -> Any:
        request = _request(address)
        if span:
            request.add_header("Range", span)
        return self._opener.open(request, timeout=self._timeout)


def _request(address: str) -> Request:
    """A login in the address becomes a header, which no redirection takes elsewhere."""
    parts = urlsplit(address)
    login, _, host = parts.netloc.rpartition("@")
    request = Request(quote(parts._replace(netloc=host).geturl(), safe="%/:=&?~#+!$,;'@()*[]"))
    if login:
        secret = b64encode(unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", f"Basic {secret}")
    return request
