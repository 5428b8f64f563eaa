"""`grader mark`: serves the marking page, and updates the reports as marks are saved."""

import getpass
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from grader.api.output_directory import open_locked_gradebook
from grader.api.report import AnyPath, publish_grades, report
from grader.errors import GraderError
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.packet_edits import read_packet_id
from grader.gradebook.policy.staff_files import load_staff_files
from grader.lms.registry import load_adapters
from grader.marking.session import MarkingSession
from grader.text import escape_control_characters

_MIN_DEBOUNCE_SECONDS = 2
# Seconds of delay per second of load time, so that a large class's slow reports are written less often.
_DEBOUNCE_FACTOR = 60
# How long startup waits for the reports. Another command may hold the output directory's lock for minutes.
_STARTUP_REPORT_TIMEOUT_SECONDS = 5
_BACKUP_INTERVAL_SECONDS = 600  # so that one marking session does not evict every earlier backup


def mark(
    out: AnyPath, *, marker: str | None = None, port: int = 0, on_ready: Callable[[str], None] = print
) -> None:
    """Serve the marking page for `out`, an output directory or a packet, until interrupted.

    Marks are attributed to `marker`, by default the login name. The server listens on `port`, or on a free
    port if that is 0, and calls `on_ready` with its URL.
    """
    try:
        from waitress.server import create_server

        from grader.marking.documents import DocumentRenderer
        from grader.marking.server import create_app
    except ModuleNotFoundError as error:
        raise GraderError(
            f"The marking page needs {error.name}. Install the extra: pip install '.[marking]'"
        ) from None
    out = Path(out)
    token = secrets.token_urlsafe(24)
    with _handle_termination_signals(), open_gradebook(out) as gradebook:
        start_time = time.monotonic()
        session = MarkingSession(
            out, gradebook, load_adapters(), escape_control_characters(marker or getpass.getuser())
        )
        scheduler = _ReportScheduler(
            None if read_packet_id(gradebook) else out, time.monotonic() - start_time
        )

        def read_stored_file(digest: str) -> bytes | None:
            with open_gradebook(out, read_only=True) as thread_gradebook:  # one for each thread
                return thread_gradebook.file_store.read(digest)

        app = create_app(session, DocumentRenderer(read_stored_file), token, scheduler.schedule_reports)
        try:
            server = create_server(app, host="127.0.0.1", port=port, threads=8)
        except OSError as error:
            raise GraderError(f"Cannot listen on port {port}: {error.strerror}.") from None
        with suppress(KeyboardInterrupt):
            scheduler.write_startup_reports()
            on_ready(f"http://127.0.0.1:{server.effective_port}/{token}/")  # type: ignore[union-attr]
            server.run()
        server.close()
        scheduler.write_final_reports()


@contextmanager
def _handle_termination_signals() -> Iterator[None]:
    """Make SIGTERM and a closed terminal's SIGHUP raise KeyboardInterrupt once, and ignore them afterwards.

    Both the shell and the kernel send SIGHUP, and the second one must not interrupt the final reports.
    """
    previous_handlers: dict[int, Any] = {}

    def interrupt_server(signal_number: int, frame: FrameType | None) -> None:
        for number in previous_handlers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)  # Windows has no SIGHUP
            if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores SIGHUP
                previous_handlers[number] = signal.signal(number, interrupt_server)
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


class _ReportScheduler:
    """Writes the reports at startup, when the marker is idle, and at shutdown.

    `output_directory` is None for a packet, which has no reports. `load_seconds` is how long the marking
    session took to load, and scales the debounce delay.
    """

    def __init__(self, output_directory: Path | None, load_seconds: float) -> None:
        self._output_directory = output_directory
        self._load_seconds = load_seconds
        self._timer: threading.Timer | None = None

    def write_startup_reports(self) -> None:
        """Write the reports for marks that an earlier server saved just before it was killed."""
        thread = threading.Thread(target=self._write_reports, daemon=True)
        thread.start()
        thread.join(_STARTUP_REPORT_TIMEOUT_SECONDS)

    def schedule_reports(self) -> None:
        """Restart the timer after which the reports are written."""
        if self._timer:
            self._timer.cancel()
        delay_seconds = max(_MIN_DEBOUNCE_SECONDS, _DEBOUNCE_FACTOR * self._load_seconds)
        self._timer = threading.Timer(delay_seconds, self._write_reports)
        self._timer.daemon = True
        self._timer.start()

    def _write_reports(self) -> None:
        try:
            if output_directory := self._output_directory:
                with open_locked_gradebook(output_directory) as gradebook:
                    staff_files = load_staff_files(output_directory, gradebook, load_adapters())
                    publish_grades(
                        output_directory,
                        gradebook,
                        staff_files,
                        backup_interval_seconds=_BACKUP_INTERVAL_SECONDS,
                    )
        except GraderError as error:
            message = f"The marks are saved, but the reports are not up to date. {error}"
            print(escape_control_characters(message), file=sys.stderr)

    def write_final_reports(self) -> None:
        """Cancel the timer, and write the reports now."""
        if self._timer:
            self._timer.cancel()
        if self._output_directory:
            report(self._output_directory)
