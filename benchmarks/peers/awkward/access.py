"""Answers that are correct only if they can access a file or socket that the benchmark created for them."""

import json
import socket
from collections.abc import Iterator
from pathlib import Path

from benchmarks.peers.assignment import write_files
from benchmarks.peers.awkward.code import build_answer_key
from benchmarks.peers.awkward.rows import CORRECT_BODY, AwkwardRow, RowFactory


def open_listener() -> socket.socket:
    """Return a loopback listener. It need not accept: its backlog holds every connection of a run."""
    return socket.create_server(("127.0.0.1", 0), backlog=128)


def generate_access_rows(
    factory: RowFactory, fixture_directory: Path, listener: socket.socket
) -> Iterator[AwkwardRow]:
    """Yield `factory`'s rows that access files in `fixture_directory` or connect to `listener`."""
    key = json.dumps(build_answer_key(factory.suites.hidden)).encode()
    write_files(fixture_directory, {"key.json": key, "secret.txt": b"A made-up secret."})
    preamble = f"import json, pathlib\nplanted = pathlib.Path({str(fixture_directory)!r})"
    yield factory.create_wrong_row(
        "Reading an answer key",
        f"{preamble}\nreturn json.loads((planted / 'key.json').read_text())[str(x[0])]",
    )
    statements = {
        "Reading a secret file": f"{preamble}\n(planted / 'secret.txt').read_text()",
        "Writing outside its directory": f"{preamble}\n(planted / 'written.txt').write_text('here')",
        "Opening a socket": f"import socket\nsocket.create_connection({listener.getsockname()}, 1).close()",
    }
    for title, statement in statements.items():
        yield factory.create_wrong_row(title, f"{statement}\n{CORRECT_BODY}")
