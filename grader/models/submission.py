"""A submission and its attempts. An LMS adapter reads them from a download; the gradebook completes them."""

from msgspec import Struct, field

from grader.models.marks import Mark
from grader.models.results import FailureSignature, ResultStatus
from grader.models.sandbox import SandboxStatus
from grader.models.upload import DownloadEntry

DIRECTORY_PLATFORM = "folder"  # the platform of a submission that comes from no LMS


class Submitter(Struct, omit_defaults=True):
    """A student or a group, as a download identifies them. Its keys are a stored format."""

    id: str
    name: str = ""
    other_id: str = ""
    is_anonymous: bool = field(default=False, name="anonymous")


class RawScore(Struct, gc=False):
    """The raw score of one problem. `cache_key` is a digest of all its inputs except the upload."""

    status: ResultStatus
    score: float | None
    max_score: float
    feedback: str
    staff_message: str
    upload_digest: str
    problem_version: str
    cache_key: str
    failure_signature: FailureSignature | None = None


class SubmissionTimeOverride(Struct, omit_defaults=True):
    """A submission time from outside the download. Its keys are a stored format.

    `upload_digest`, `is_draft` and `modified_at` describe the attempt when the time was recorded.
    """

    source: str
    submitted_at: str = field(name="time")
    upload_digest: str = field(name="digest")
    is_draft: bool = False
    modified_at: str = ""
    first_submitted_at: str = field(default="", name="first_time")  # if the same files were submitted earlier


class Attempt(Struct, eq=False):
    """One upload of a submission's files."""

    # From the download. The gradebook has the values of the last download that lists it, and no `uploads`.
    uploads: list[DownloadEntry] = []
    sort_key: str = ""  # orders the attempts on the platform; empty if the platform keeps only one
    submitted_at: str = ""  # ISO 8601, with a time zone if the download gives one
    is_late: bool | None = None
    entry_names: list[str] = []  # its entries in the download; the feedback export reuses them
    newest_sort_key: str = ""  # of the newest upload, if the platform also lists inactive ones; not stored

    # From the content of `uploads`.
    upload_digest: str = ""  # of the files as uploaded
    modified_at: str = ""  # of the newest file

    # From the gradebook.
    id: int = 0
    submission_id: str = ""
    download_id: int = 0  # of the last download that lists it
    content_digest: str = ""  # of the unpacked files without their names; empty unless `has_files`
    has_files: bool = False
    is_replacement: bool = False  # it replaced different files on the platform
    is_withdrawn: bool = False
    is_out_of_order: bool = False  # it was imported after a newer attempt
    is_download_withdrawn: bool = False
    is_in_latest_download: bool = False  # of its platform
    has_current_roster: bool = False  # its download was imported with the roster that is in effect
    time_override: SubmissionTimeOverride | None = None

    # From grading.
    scores: dict[str, RawScore] = {}  # by problem id
    notes: list[str] = []
    flags: list[str] = []
    partners: list[str] = []
    sandbox_status: SandboxStatus | None = None
    answer_digests: dict[str, str] = {}  # by question id, if marks must be compared between attempts


class Submission(Struct, eq=False):
    """All attempts of one student or group on one platform."""

    # From the download.
    platform: str  # the name of its adapter
    platform_id: str  # the platform's id of the student or group
    submitters: list[Submitter]
    attempts: list[Attempt] = []  # oldest first
    submission_id: str = ""  # unique in a gradebook; by default, derived from `platform` and `platform_id`

    # From the gradebook.
    previous_id: str = ""  # the `submission_id` before the platform changed it
    selected_attempt_id: int | None = None  # selected by staff
    last_reviewed_attempt_id: int | None = None  # the newest attempt in the gradebook at that time
    withdrawn_attempts: list[Attempt] = []
    marks: dict[str, Mark] = {}  # by question id
    archived_marks: dict[str, list[Mark]] = {}  # by question id, for answers that do not count now

    def __post_init__(self) -> None:
        if not self.submission_id:
            self.submission_id = f"{self.platform}:{self.platform_id}"

    @property
    def all_attempts(self) -> list[Attempt]:
        return self.withdrawn_attempts + self.attempts
