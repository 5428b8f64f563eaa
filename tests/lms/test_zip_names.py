"""Encodings of the member names in a download's zip."""

import io
import struct
import zipfile
import zlib

from grader.lms.downloads import parse_download
from tests.support.common import CORRECT_SOURCE


def create_zip(path, members):
    """Write a zip to `path`, without the UTF-8 flag.

    Each of `members` is a name's bytes, and the name in its Unicode Path field.
    """
    stream, replacements = io.BytesIO(), {}
    with zipfile.ZipFile(stream, "w") as archive:
        for index, (raw_name, unicode_name) in enumerate(members):
            placeholder = f"@{index}".ljust(len(raw_name), "@")
            replacements[placeholder.encode()] = raw_name
            member = zipfile.ZipInfo(placeholder)
            if unicode_name:
                field = struct.pack("<BL", 1, zlib.crc32(raw_name)) + unicode_name.encode()
                member.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(member, CORRECT_SOURCE)
    content = stream.getvalue()
    for placeholder, raw_name in replacements.items():
        content = content.replace(placeholder, raw_name)
    path.write_bytes(content)
    return path


def test_student_ids_are_decoded_from_every_name_encoding(tmp_path):
    members = [(f"{name}/a.py".encode("gbk"), f"{name}/a.py") for name in ("张伟", "王芳", "李娜")]
    members += [("Jörg/a.py".encode("cp437"), ""), ("Łukasz/a.py".encode(), ""), (b"?mer/a.py", "Ömer/a.py")]
    ids = {
        submission.platform_id for submission in parse_download(create_zip(tmp_path / "class.zip", members))
    }
    assert ids == {"张伟", "王芳", "李娜", "Jörg", "Łukasz", "Ömer"}
