"""Reproducible zip archives."""

import io
import zipfile
from collections.abc import Collection, Iterable, Mapping


def create_zip(files: Mapping[str, bytes], executable_names: Collection[str] = ()) -> bytes:
    """Return a reproducible zip of `files`, by path, in which `executable_names` have the execute bit."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            member.external_attr = (0o100755 if name in executable_names else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def encode_lines(lines: Iterable[str]) -> bytes:
    """Return the content of a UTF-8 text file that has `lines`."""
    return "".join(f"{line}\n" for line in lines).encode()
