"""A Dask preload that keeps one broken TLS connection from breaking the others.

Python leaves a socket's failure in OpenSSL's error queue, where the next read of any other connection in
the thread reports it (CPython gh-148594). A scheduler would then drop healthy workers along with a lost one.
"""

import ssl
from contextlib import suppress
from typing import Any

from tornado.iostream import IOStream, SSLIOStream

_SCRATCH_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def dask_setup(server: object = None) -> None:
    """Patch Tornado's TLS streams. Dask calls this preload hook by name, with an unused `server`."""
    SSLIOStream.close = _close_and_clear_errors  # type: ignore[method-assign, assignment]


def _close_and_clear_errors(self: SSLIOStream, exc_info: Any = False) -> None:
    # `ssl` has no function that clears the error queue, but rejecting a cipher clears it.
    with suppress(ssl.SSLError):
        _SCRATCH_CONTEXT.set_ciphers("no such cipher")
    IOStream.close(self, exc_info)
