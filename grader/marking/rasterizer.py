"""The subprocess that rasterizes a submitted document, so that a crash or hang does not affect the server.

Usage: `python -m grader.marking.rasterizer PAGE_NUMBER SCRATCH_DIRECTORY`, with the document on stdin.
It writes that page to stdout as a JPEG, or the page count if PAGE_NUMBER is 0.
"""

import io
import sys
from pathlib import Path

_MEMORY_LIMIT_BYTES = 3 * 2**30
_LONG_EDGE_PIXELS = 1800


def _rasterize_page(content: bytes, page_number: int) -> bytes:
    """Return a JPEG of page `page_number` of the document `content`, or the page count if it is 0."""
    from PIL import Image, ImageOps

    if b"%PDF" in content[:1024]:
        import pypdfium2

        document = pypdfium2.PdfDocument(content)
        if not page_number:
            return str(len(document)).encode()
        pdf_page = document[page_number - 1]
        image = pdf_page.render(scale=_LONG_EDGE_PIXELS / max(pdf_page.get_size())).to_pil()
    else:
        import pillow_heif

        pillow_heif.register_heif_opener(decode_threads=1)
        source_image = Image.open(io.BytesIO(content), formats=["HEIF", "TIFF", "BMP", "JPEG", "PNG"])
        if not page_number:
            return str(getattr(source_image, "n_frames", 1)).encode()
        source_image.seek(page_number - 1)
        image = ImageOps.exif_transpose(source_image)
        image.thumbnail((_LONG_EDGE_PIXELS, _LONG_EDGE_PIXELS))
    stream = io.BytesIO()
    image.convert("RGB").save(stream, "JPEG", quality=85)
    return stream.getvalue()


def main() -> None:
    """Read the document, enter the sandbox on Linux, and write the result."""
    content = sys.stdin.buffer.read()
    if sys.platform == "linux":
        import resource

        from grader.execution.confinement import linux
        from grader.execution.confinement.sandbox import Sandbox
        from grader.models.sandbox import SandboxConfig

        linux.lower_limit(resource.RLIMIT_AS, _MEMORY_LIMIT_BYTES)
        Sandbox(SandboxConfig([], "if possible"), Path(sys.argv[2])).__enter__().enter()
    sys.stdout.buffer.write(_rasterize_page(content, int(sys.argv[1])))


if __name__ == "__main__":
    main()
