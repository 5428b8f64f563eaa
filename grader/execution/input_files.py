"""The files that `File` arguments stand for. They exist until their case ends."""

import tempfile
from pathlib import Path

from grader.codec import File


class InputFiles:
    """Writes files to a temporary directory, which is created on first use."""

    def __init__(self) -> None:
        self.by_path: dict[str, File] = {}
        self._directory: tempfile.TemporaryDirectory[str] | None = None

    def write_file(self, file: File) -> str:
        """Write `file`, and return its path. If its name is in use, it gets a subdirectory."""
        self._directory = self._directory or tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        path = Path(self._directory.name, file.name)
        if self.by_path.get(str(path), file) != file:
            path = Path(self._directory.name, str(len(self.by_path)), file.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content.encode() if isinstance(file.content, str) else file.content)
        self.by_path[str(path)] = file
        return str(path)

    def remove_files(self) -> None:
        """Remove the directory, so that no case sees another's files or has less scratch space."""
        if self._directory:
            self._directory.cleanup()
            self._directory, self.by_path = None, {}


INPUT_FILES = InputFiles()
