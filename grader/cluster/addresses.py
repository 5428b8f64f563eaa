"""Validation of cluster addresses.

Dask executes pickles from any peer that can connect, and hidden cases are sent over the connection.
"""

import re
from ipaddress import ip_address

from grader.errors import GraderError

_ADDRESS_PATTERN = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)


def validate_address(address: str) -> str:
    """Return `address` with an explicit protocol, so that Dask parses it as it was validated.

    Raise GraderError if it is malformed, or is neither TLS nor loopback.
    """
    if not (match := _ADDRESS_PATTERN.fullmatch(address)) or int(match[3]) >= 2**16:
        raise GraderError(f"'{address}' is not a cluster's address. Write it as tls://HOST:PORT.")
    protocol, host, port = match.groups("tcp")
    if protocol != "tls" and not _is_loopback(host):
        raise GraderError(
            f"{address} is not encrypted, so others could read the hidden cases and run code on the cluster. "
            "Use a tls:// address (see docs/cluster.md)."
        )
    return f"{protocol}://{host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
