"""Extracts the images that are embedded in notebooks and Markdown into files of the submission."""

import binascii
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from urllib.parse import quote, unquote

import msgspec

from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.submissions.ipynb import normalize_encoding, split_json
from grader.submissions.reader import ParsedSubmission, make_file_tree
from grader.submissions.source.modules import SourceBlock
from grader.submissions.written_answers import is_markdown
from grader.text import decode_text

_SUFFIX_BY_MEDIA_TYPE = {
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/gif": "gif",
    "image/webp": "webp",
    "image/svg+xml": "svg",
}
_DATA_URL = re.compile(r"data:(image/[a-z+]{1,10});base64,([A-Za-z0-9+/=]+)")
# A name may hold spaces and one level of parentheses, and may be followed by a title.
_ATTACHMENT = re.compile(r"""attachment:((?:[^()<>"\n]|\([^()\n]{0,100}+\)){1,300}+)""")
_SECOND_SIDE = " of the second side"
_MAX_OUTPUTS = 40
_MimeBundle = dict[str, msgspec.Raw]  # the representations of one image, by media type


class _OutputImages(msgspec.Struct):
    """The display data of one cell output."""

    data: _MimeBundle = {}


class _CellImages(msgspec.Struct):
    """The fields that `JsonCell` skips, and that are decoded only for a notebook with an image."""

    attachments: dict[str, _MimeBundle] | None = None
    outputs: list[_OutputImages] | None = None


class _NotebookImages(msgspec.Struct):
    """The image fields of a notebook's cells."""

    cells: list[_CellImages] = []


def extract_embedded_images(
    submission: ParsedSubmission, plot_paths: Mapping[SourceLocation, list[str]] = frozendict()
) -> None:
    """Add each embedded image to `submission`, in a directory named after its file, and update its links.

    The paths of a cell's saved plots are appended to its list in `plot_paths`, if it has one.
    """
    cells_by_path: dict[str, list[SourceBlock]] = defaultdict(list)
    for cell in submission.text_cells:
        cells_by_path[cell.location.file].append(cell)
    for path in submission.student_paths:
        if is_markdown(path) and b"data:image" in (content := submission.files.read(path) or b""):
            _add_file(
                submission,
                path,
                _replace_data_urls(submission, path, "picture", decode_text(content)).encode(),
            )
        elif path in cells_by_path or (path in submission.code and ".ipynb" in path.lower()):
            cells_by_path[path] = _extract_notebook_images(submission, path, cells_by_path[path], plot_paths)
    submission.text_cells = [cell for cells in cells_by_path.values() for cell in cells]


def _extract_notebook_images(
    submission: ParsedSubmission,
    path: str,
    text_cells: list[SourceBlock],
    plot_paths: Mapping[SourceLocation, list[str]],
) -> list[SourceBlock]:
    """Return `text_cells` with their links rewritten. After a merge conflict, two may have one number."""
    links: dict[SourceLocation, dict[str, str]] = defaultdict(dict)  # by cell and attachment name
    output_count = 0
    for suffix, cells in zip(("", _SECOND_SIDE), _decode_sides(submission, path), strict=False):
        for number, cell in enumerate(cells, 1):
            for index, (name, bundle) in enumerate((cell.attachments or {}).items(), 1):
                for link in _add_image(
                    submission, path, f"cell {number}{suffix}, attachment {index}", bundle
                ):
                    links[SourceLocation(path, cell=number)].setdefault(name, link)
            paths = None if suffix else plot_paths.get(SourceLocation(path, cell=number))
            for index, output in enumerate(cell.outputs or (), 1):
                name = f"cell {number}{suffix}, output {index}"
                if paths is not None and len(paths) < _MAX_OUTPUTS:
                    urls = _add_image(submission, path, name, output.data)
                    paths += (posixpath.join(posixpath.dirname(path), unquote(url)) for url in urls)
                elif output_count < _MAX_OUTPUTS:
                    output_count += len([*_add_image(submission, path, name, output.data)])
    rewritten_cells, seen_locations = [], set()
    for location, text in text_cells:
        suffix = _SECOND_SIDE if location in seen_locations else ""
        name = f"cell {location.cell}{suffix}, picture"
        seen_locations.add(location)
        text = _ATTACHMENT.sub(partial(_replace_attachment, links[location]), text)
        rewritten_cells.append(SourceBlock(location, _replace_data_urls(submission, path, name, text)))
    return rewritten_cells


def _decode_sides(submission: ParsedSubmission, path: str) -> Iterator[list[_CellImages]]:
    """Yield the cells of the notebook `path` if it has images, once for each side of a conflict."""
    content = normalize_encoding(submission.files.read(path) or b"")
    if b'"image/' not in content:
        return
    sides = split_json(content)
    try:
        for side in sides[:2] if sides else [content]:
            yield msgspec.json.decode(side, type=_NotebookImages).cells
    except msgspec.MsgspecError, UnicodeError, RecursionError:
        message = f"The pictures in {path} could not be read."
        submission.files.diagnostics.append(
            Diagnostic("images_unreadable", message, "staff", "warning", SourceLocation(path))
        )


def _replace_attachment(links: dict[str, str], match: re.Match[str]) -> str:
    # The match may extend past the name, into a title or the rest of an HTML tag.
    for name in (match[1].rstrip(), re.split(r" ?'", match[1])[0], *match[1].split()[:1]):
        if link := links.get(name) or links.get(unquote(name)):
            return link + match[1][len(name) :]
    return match[0]


def _add_image(submission: ParsedSubmission, path: str, name: str, bundle: _MimeBundle) -> Iterator[str]:
    """Add the image in `bundle` as `name` under `path`, and yield its link, if there is an image."""
    with suppress(StopIteration, msgspec.MsgspecError, ValueError):
        media_type = next(media_type for media_type in _SUFFIX_BY_MEDIA_TYPE if media_type in bundle)
        text = "".join(msgspec.json.decode(bundle[media_type], type=str | list[str]))
        content = text.encode() if "<" in text else binascii.a2b_base64(text)
        yield _add_linked_file(submission, path, f"{name}.{_SUFFIX_BY_MEDIA_TYPE[media_type]}", content)


def _replace_data_urls(submission: ParsedSubmission, path: str, name: str, text: str) -> str:
    """Return `text` with each base64 image replaced by a link to a new file under `path`."""

    def replace_url(match: re.Match[str]) -> str:
        with suppress(KeyError, ValueError):
            file_name = f"{name} {match.start()}.{_SUFFIX_BY_MEDIA_TYPE[match[1]]}"
            return _add_linked_file(submission, path, file_name, binascii.a2b_base64(match[2]))
        return "unreadable.png"

    return _DATA_URL.sub(replace_url, text)


def _add_linked_file(submission: ParsedSubmission, path: str, name: str, content: bytes) -> str:
    """Add `content` as the file `name` under `path`, and return its URL relative to `path`'s directory."""
    _add_file(submission, f"{path}/{name}", content)
    return quote(f"{posixpath.basename(path)}/{name}")


def _add_file(submission: ParsedSubmission, path: str, content: bytes) -> None:
    submission.files.by_path |= make_file_tree({path: content}).by_path
