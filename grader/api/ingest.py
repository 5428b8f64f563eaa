"""Imports a download into the gradebook: its files, its attempts, and a record that can be withdrawn."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from grader.gradebook.database.attempts import add_attempt, set_out_of_order
from grader.gradebook.database.downloads import add_download, add_download_entry
from grader.gradebook.database.file_store import FileManifest, FileStore, compute_digest
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.database.submissions import add_submission, read_submissions, rename_submission
from grader.lms.adapter import LmsAdapter
from grader.lms.incremental_uploads import has_only_documents
from grader.lms.registry import load_adapters
from grader.models.diagnostics import list_messages
from grader.models.submission import Attempt, Submission
from grader.models.upload import DownloadEntry
from grader.submissions.definition_lookup import EARLIER_UPLOAD_PREFIX
from grader.submissions.files import collect_files
from grader.text import escape_control_characters, truncate_text

_BYTES_PER_TRANSACTION = 64 * 2**20  # markers can save between transactions


class IncomingDownload(NamedTuple):
    """A download that is not stored yet. `is_partial` is set if only some submissions are imported."""

    name: str
    submissions: list[Submission]
    is_partial: bool = False

    def list_attempts(self) -> list[tuple[Submission, Attempt]]:
        """Return every attempt, paired with its submission."""
        return [(submission, attempt) for submission in self.submissions for attempt in submission.attempts]


def fingerprint_uploads(uploads: list[DownloadEntry], adapter: LmsAdapter) -> tuple[str, str]:
    """Return the digest of `uploads`, and the newest modification time that `adapter` trusts.

    The digest is the same whether the download is zipped or unpacked. It is stored in gradebooks, where it
    identifies an attempt, so its value must never change. It also hashes the text of the messages about
    skipped files and refusals in `grader.submissions.files`: rewording one turns a stored attempt into a new
    one.
    """
    digest = hashlib.sha256()
    files = collect_files(uploads, unpack=False)
    if files.refusal_reason:
        return hashlib.sha256(files.refusal_reason.encode()).hexdigest()[:16], ""
    for path, file in files.by_path.items():
        digest.update(f"{path}\0{file.size}\0".encode())
        digest.update(files.read(path) or b"")
    digest.update("\0".join(sorted(list_messages(files.diagnostics))).encode())
    dates = (file.modified_at for path, file in files.by_path.items() if adapter.has_submission_date(path))
    return digest.hexdigest()[:16], max(dates, default="")


def find_stored_attempt(stored_submission: Submission | None, attempt: Attempt) -> Attempt | None:
    """Return the attempt of `stored_submission` that is identical to `attempt`, or None.

    Files that are submitted again after a different attempt count as a new attempt.
    """
    if stored_submission is None:
        return None
    # A withdrawn attempt stays withdrawn, although later downloads list it again.
    withdrawn_attempts = [
        stored_attempt
        for stored_attempt in stored_submission.withdrawn_attempts
        if not stored_attempt.is_download_withdrawn
    ]
    latest_attempts = [
        stored_attempt
        for stored_attempt in stored_submission.attempts
        if stored_attempt.sort_key == attempt.sort_key
    ]
    latest_attempts = latest_attempts if attempt.sort_key else latest_attempts[-1:]
    last_download_id = max((stored_attempt.download_id for stored_attempt in latest_attempts), default=0)
    candidates = latest_attempts + [
        stored_attempt
        for stored_attempt in withdrawn_attempts
        if stored_attempt.download_id >= last_download_id or stored_attempt.sort_key
    ]
    return next(
        (
            stored_attempt
            for stored_attempt in candidates
            if (stored_attempt.sort_key, stored_attempt.upload_digest)
            == (attempt.sort_key, attempt.upload_digest)
        ),
        None,
    )


def restrict_download(
    gradebook: Gradebook, download: IncomingDownload, submission_ids: Collection[str]
) -> IncomingDownload:
    """Return `download` without the submissions that are new to `gradebook`, except `submission_ids`."""
    stored_submissions = read_submissions(gradebook)
    submissions = [
        submission
        for submission in download.submissions
        if submission.submission_id in submission_ids
        or all(
            find_stored_attempt(stored_submissions.get(submission.submission_id), attempt)
            for attempt in submission.attempts
        )
    ]
    return IncomingDownload(
        download.name, submissions, is_partial=len(submissions) < len(download.submissions)
    )


def store_files(
    gradebook: Gradebook,
    attempts: Iterable[tuple[Submission, Attempt]],
    stored_submissions: Mapping[str, Submission],
    force: bool,
) -> dict[int, FileManifest]:
    """Store the files of `attempts` in `gradebook`. Return the manifests by the `id()` of each attempt.

    An attempt whose files `stored_submissions` already have is skipped, unless `force`.
    """
    manifests = {}
    remaining_attempts = iter(attempts)
    is_finished = False
    while not is_finished:
        with gradebook.write_transaction():
            byte_count = 0
            for submission, attempt in remaining_attempts:
                stored_attempt = find_stored_attempt(
                    stored_submissions.get(submission.submission_id), attempt
                )
                if force or not (stored_attempt and stored_attempt.has_files):
                    manifest = manifests[id(attempt)] = _store_uploads(
                        gradebook.file_store, attempt.uploads, force
                    )
                    byte_count += sum(file.size for file in manifest.files.values())
                    if byte_count > _BYTES_PER_TRANSACTION:
                        break
            else:
                is_finished = True
    return manifests


def _store_uploads(store: FileStore, uploads: list[DownloadEntry], repair: bool) -> FileManifest:
    try:
        files = collect_files(uploads)
    except Exception as error:  # a malformed archive must not stop the class's import
        manifest = FileManifest(
            refusal_reason=escape_control_characters(
                f"unpacking it failed with {truncate_text(repr(error), 200)}"
            )
        )
    else:
        errors = {path: error.message for path, error in files.errors_by_path.items()}
        manifest = FileManifest(
            store.add_files(files, repair=repair),
            list_messages(files.diagnostics),
            errors,
            files.refusal_reason,
        )
    if manifest.refusal_reason or manifest.errors_by_path:
        manifest.original_files = store.add_files(collect_files(uploads, unpack=False), repair=repair)
    return manifest


def record_download(
    gradebook: Gradebook,
    download: IncomingDownload,
    manifests: Mapping[int, FileManifest],
    roster: InputFile | None,
    out_of_order_ids: Collection[str] | None = (),
) -> set[int]:
    """Add `download` to `gradebook`, with `manifests` and `roster`, and return the ids of its attempts.

    Call it inside a transaction. The submissions in `out_of_order_ids` are put on hold. If that is None,
    staff trust the download, and its attempts are taken off hold.
    """
    stored_submissions = read_submissions(gradebook)
    if _reconcile_submission_ids(gradebook, download.submissions, stored_submissions):
        stored_submissions = read_submissions(gradebook)
    submission_attempts = download.list_attempts()
    description = [
        (
            submission.submission_id,
            attempt.sort_key,
            attempt.upload_digest,
            attempt.is_late,
            attempt.entry_names,
        )
        for submission, attempt in submission_attempts
    ]
    digest = compute_digest(repr((description, download.is_partial, roster and roster.content)).encode())
    platform = download.submissions[0].platform
    download_id = add_download(gradebook, download.name, digest, platform, download.is_partial, roster)
    for submission in download.submissions:
        add_submission(gradebook, submission)
    attempt_ids = set()
    for submission, attempt in submission_attempts:
        stored_submission = stored_submissions.get(submission.submission_id)
        manifest = manifests.get(id(attempt))
        if stored_attempt := find_stored_attempt(stored_submission, attempt):
            attempt_id = stored_attempt.id
        else:
            attempt_id = add_attempt(
                gradebook, submission.submission_id, attempt, _is_replacement(stored_submission, manifest)
            )
        add_download_entry(gradebook, download_id, attempt_id, attempt)
        if manifest:
            _inherit_stored_files(gradebook, stored_submission, attempt, manifest)
            gradebook.file_store.save_manifest(attempt_id, manifest)
        if out_of_order_ids is None or submission.submission_id in out_of_order_ids:
            set_out_of_order(gradebook, attempt_id, out_of_order_ids is not None)
        attempt_ids.add(attempt_id)
    gradebook.increment_revision()
    return attempt_ids


def _inherit_stored_files(
    gradebook: Gradebook, stored_submission: Submission | None, attempt: Attempt, manifest: FileManifest
) -> None:
    """Add the previous attempt's files to `manifest`, like `inherit_previous_files` but across downloads."""
    names = {upload.name for upload in attempt.uploads}
    if not (
        stored_submission
        and load_adapters()[stored_submission.platform].has_supplementary_uploads
        and has_only_documents(names)
    ):
        return
    earlier_attempts = [
        stored_attempt
        for stored_attempt in stored_submission.attempts
        if stored_attempt.sort_key < attempt.sort_key and stored_attempt.has_files
    ]
    if earlier_attempts and not any(name.startswith(EARLIER_UPLOAD_PREFIX) for name in names):
        for path, file in gradebook.file_store.read_manifest(earlier_attempts[-1].id).files.items():
            if path.replace(EARLIER_UPLOAD_PREFIX, "") not in names:
                manifest.files[EARLIER_UPLOAD_PREFIX + path] = file


def _is_replacement(stored_submission: Submission | None, manifest: FileManifest | None) -> bool:
    """Return whether `manifest` replaces files in a submission whose attempts have no sort key."""
    if not (stored_submission and stored_submission.attempts and manifest):
        return False
    previous_attempt = stored_submission.attempts[-1]
    return previous_attempt.is_replacement or (
        not previous_attempt.sort_key and previous_attempt.content_digest != manifest.compute_content_digest()
    )


def _reconcile_submission_ids(
    gradebook: Gradebook, submissions: list[Submission], stored_submissions: Mapping[str, Submission]
) -> bool:
    """Match `submissions` to `stored_submissions` by unique sort keys. Return whether one was renamed.

    A submission's id changes when anonymous names are revealed, or a group gets another representative.
    """
    platforms = {name for name, adapter in load_adapters().items() if adapter.has_unique_sort_keys}
    incoming_keys = [
        (submission, submission.attempts[0].sort_key)
        for submission in submissions
        if submission.platform in platforms
    ]
    stored_keys = dict.fromkeys(
        (stored_submission, attempt.sort_key)
        for stored_submission in stored_submissions.values()
        if stored_submission.platform in platforms
        for attempt in stored_submission.all_attempts
    )
    stored_counts = Counter(sort_key for _, sort_key in stored_keys)
    incoming_counts = Counter(sort_key for _, sort_key in incoming_keys)
    by_sort_key = {
        sort_key: stored_submission
        for stored_submission, sort_key in stored_keys
        if sort_key and stored_counts[sort_key] == incoming_counts[sort_key] == 1
    }
    is_renamed = False
    for submission, sort_key in incoming_keys:
        stored_submission = by_sort_key.get(sort_key)
        if stored_submission is None or stored_submission.submission_id == submission.submission_id:
            continue
        old_submitter, new_submitter = stored_submission.submitters[0], submission.submitters[0]
        if new_submitter.is_anonymous and not old_submitter.is_anonymous:
            submission.submission_id = stored_submission.submission_id
            submission.platform_id = stored_submission.platform_id
            submission.submitters = stored_submission.submitters
        elif (
            old_submitter.is_anonymous != new_submitter.is_anonymous
            or old_submitter.name == new_submitter.name != ""
        ):
            rename_submission(gradebook, stored_submission.submission_id, submission.submission_id)
            is_renamed = True
    return is_renamed
