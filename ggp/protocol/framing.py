"""Mends requests before aiohttp sees them.

Real managers count `Content-Length` in characters, and hand-written ones end lines with a bare LF or leave
headers out. This protocol buffers one request, and hands it on in a form that a strict parser takes.
"""

import asyncio
import re
import time
from collections.abc import Callable
from typing import cast

from ggp.gdl.syntax.reading import MAX_CHARACTERS

ARRIVAL = "X-Arrival"  # when the request began, on the scale of `time.monotonic`; clocks run from there
MAX_HEAD_BYTES = 32 << 10
MAX_BODY_BYTES = MAX_CHARACTERS + (64 << 10)
IDLE_SECONDS = 3.0
SETTLE_SECONDS = 0.15  # a whole message that falls short of its stated length is taken after this
TOTAL_SECONDS = 60.0
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_REQUEST_LINE = re.compile(r"([A-Z]+) +(/[!-~]*|\*|http://[!-~]+) +HTTP/1\.[01]")
_PASSED_ON = ("sender", "receiver", "origin", "host", "sec-fetch-site", "access-control-request-headers")


class _RefusedError(Exception):
    """Its arguments are a status and a reason."""


class Framing(asyncio.Protocol):
    def __init__(self, make_inner: Callable[[], asyncio.Protocol]) -> None:
        self._make_inner = make_inner
        self._inner: asyncio.Protocol | None = None
        self._buffer = bytearray()
        self._request_line = ""
        self._headers: dict[str, str] = {}
        self._length: int | None = None
        self._is_refused = False
        self._arrival = time.monotonic()
        self._timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._after(IDLE_SECONDS, self._on_silence)

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_timer()
        if self._inner is not None:
            self._inner.connection_lost(exc)

    def eof_received(self) -> bool:
        """A client that has finished sending still gets its reply."""
        if self._inner is None and not self._is_refused:
            self._on_silence()
        return not self._is_refused

    def data_received(self, data: bytes) -> None:
        if self._inner is not None or self._is_refused:
            return
        if not self._buffer and not self._request_line:
            self._arrival = time.monotonic()
        self._buffer += data
        try:
            if time.monotonic() > self._arrival + TOTAL_SECONDS:
                raise _RefusedError(408, f"the request took more than {TOTAL_SECONDS:g} s to arrive")
            if not self._request_line:
                self._read_head()
            if len(self._buffer) > MAX_BODY_BYTES:
                raise _too_large()
            if self._request_line and (body := self._whole_body()) is not None:
                self._hand_on(body)
            else:
                self._after(SETTLE_SECONDS, self._on_pause)
        except _RefusedError as refusal:
            self._refuse(*refusal.args)

    def _read_head(self) -> None:
        end = _END_OF_HEAD.search(self._buffer, 0, MAX_HEAD_BYTES)
        first_line, newline, _ = bytes(self._buffer[:MAX_HEAD_BYTES]).lstrip().partition(b"\n")
        request = _REQUEST_LINE.fullmatch(first_line.decode("latin-1").strip())
        if request is None and (newline or not first_line[:1].isupper()) and first_line:
            raise _RefusedError(400, "this is not an HTTP request; send the message as the body of a POST")
        if end is None or request is None:
            if len(self._buffer) > MAX_HEAD_BYTES:
                raise _RefusedError(431, f"the headers are longer than the limit of {MAX_HEAD_BYTES} bytes")
            return
        for line in self._buffer[: end.start()].decode("latin-1").split("\n")[1:]:
            name, _, value = line.partition(":")
            self._headers.setdefault(name.strip().lower(), re.sub(r"[^ -~]", "?", value.strip())[:1000])
        self._request_line = f"{request[1]} {request[2][:1000] if request[2][0] == '/' else '/'} HTTP/1.0"
        del self._buffer[: end.end()]
        length = self._headers.get("content-length", "" if request[1] == "POST" else "0")
        if length and not (length.isdecimal() and len(length) < 20):
            raise _RefusedError(400, "Content-Length must be a number")
        self._length = int(length) if length else None
        if (self._length or 0) > MAX_BODY_BYTES:
            raise _too_large()
        if self._headers.get("expect", "").lower() == "100-continue":
            self._transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _is_balanced(self) -> bool:
        if self._buffer.rstrip()[-1:] != b")" and b";" not in self._buffer[-200:]:
            return False
        text = re.sub(rb";[^\n]*", b"", self._buffer)
        return 0 < text.count(b"(") <= text.count(b")")

    def _whole_body(self) -> bytes | None:
        body, length = self._buffer, self._length
        if "chunked" in self._headers.get("transfer-encoding", "").lower():
            return _unchunked(bytes(body)) if body.endswith(b"\n0\r\n\r\n") or body == b"0\r\n\r\n" else None
        if length is not None and len(body) < length:
            return None
        is_complete = (length is not None and body[:length].isascii()) or self._is_balanced()
        return bytes(body) if is_complete else None

    def _on_pause(self) -> None:
        has_length = self._length is not None and len(self._buffer.decode(errors="replace")) >= self._length
        if self._request_line and "transfer-encoding" not in self._headers and (has_length or self._is_balanced()):
            self._hand_on(bytes(self._buffer))
        else:
            self._after(IDLE_SECONDS - SETTLE_SECONDS, self._on_silence)

    def _on_silence(self) -> None:
        self._on_pause()
        if self._inner is None:
            missing = "body" if self._request_line else "headers"
            self._refuse(408, f"the request was never finished: its {missing} stopped after {len(self._buffer)} bytes")

    def _hand_on(self, body: bytes) -> None:
        self._cancel_timer()
        self._buffer.clear()
        headers = [f"{name}: {self._headers[name]}" for name in _PASSED_ON if name in self._headers]
        head = [self._request_line, *headers, f"{ARRIVAL}: {self._arrival!r}", f"Content-Length: {len(body)}"]
        self._inner = self._make_inner()
        self._inner.connection_made(self._transport)
        self._inner.data_received("\r\n".join([*head, "", ""]).encode() + body)

    def _refuse(self, status: int, reason: str) -> None:
        self._is_refused = True
        self._buffer.clear()
        body = f"error: {reason}"
        head = f"HTTP/1.0 {status} Refused\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\n\r\n"
        self._transport.write((head + body).encode())
        try:
            self._transport.write_eof()
        except OSError:
            self._transport.abort()
        # Closing with unread data would reset the connection before the client has read the reason.
        self._after(2.0, self._transport.abort)

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        self._cancel_timer()
        self._timer = asyncio.get_running_loop().call_later(seconds, action)

    def _cancel_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()


def _too_large() -> _RefusedError:
    return _RefusedError(413, f"the message is larger than the limit of {MAX_CHARACTERS >> 20} MB")


def _unchunked(data: bytes) -> bytes:
    chunks: list[bytes] = []
    place = 0
    while size := re.compile(rb"([0-9a-fA-F]{1,8})[^\n]*\n").match(data, place):
        if not int(size[1], 16):
            return b"".join(chunks)
        place = size.end() + int(size[1], 16) + 2
        chunks.append(data[size.end() : place - 2])
    raise _RefusedError(400, "the chunks of the body are malformed")
