"""Sends one message to a remote player."""

import aiohttp

from ggp.errors import ProtocolError
from ggp.protocol.messages import CODEC
from ggp.system.text import excerpt

MAX_REPLY_BYTES = 1 << 16


async def send(url: str, message: str, sender: str, receiver: str) -> str:
    """The reply's text. Raises ProtocolError; the caller sets the time limit."""
    headers = {"Content-Type": "text/acl", "Accept": "text/delim", "Sender": sender, "Receiver": receiver}
    no_limit = aiohttp.ClientTimeout(total=None)
    try:
        async with (
            aiohttp.ClientSession(version=aiohttp.HttpVersion10, timeout=no_limit, auto_decompress=False) as session,
            session.post(
                url,
                data=message.encode(*CODEC),
                headers=headers,
                allow_redirects=False,
                skip_auto_headers=["Accept-Encoding"],
            ) as response,
        ):
            body = b""
            while chunk := await response.content.readany():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ProtocolError(f"its reply is longer than {MAX_REPLY_BYTES} bytes")
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise ProtocolError(f"no usable reply from {excerpt(url)}: {excerpt(str(error), 160)}") from None
    if response.status >= 300 and not body.startswith(b"("):
        raise ProtocolError(f"it answered with status {response.status}: {excerpt(body.decode(*CODEC), 160)}")
    return body.decode(*CODEC).strip()
