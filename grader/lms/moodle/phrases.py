"""Phrases of Moodle's worksheet in common languages: optional evidence beside a column's format."""

from functools import lru_cache

from grader.gradebook.roster.platforms import SubmissionState

_STATUS_PREFIXES: dict[SubmissionState, str] = {
    "submitted": "submitted|zur bewertung|remis pour|enviado para|consegnato|submetido|отправлено|已提交",
    "draft": "draft|entwurf|brouillon|borrador|bozza|trabalho em curso|черновик|草稿|下書き|مسودة",
    "reopened": "reopened|erneut geöffnet|rouvert|reabiert|riapert|reabert|разрешен повтор|"
    "重新开启|再オープン",
    "no submission": "no submission|keine abgabe|pas de travail|sin entrega|nessuna consegna|não submetido|"
    "нет ответа|没有作业|提出なし|لا تسليم",
}
_WORDS_FOR_NO = (
    "no|nein|non|não|nee|nej|nei|nie|ne|nē|nem|nu|ei|ez|hayır|tidak|không|нет|ні|не|όχι|לא|لا|خیر|نہیں|"
    "नहीं|ไม่|否|いいえ|아니오|아니요"
)


def get_status_phrase(status: str) -> str:
    """Return the state's name: `status` without lateness, lock, grading state and extension."""
    return f"{status} ".partition(" - ")[0].strip().casefold()


@lru_cache(1024)
def get_known_state(status: str) -> SubmissionState | None:
    """Return the state that `status` names, or None if its phrase is not in the table."""
    phrase = get_status_phrase(status)
    for state, prefixes in _STATUS_PREFIXES.items():
        if phrase.startswith(tuple(prefixes.split("|"))):
            return state
    return None


def is_word_for_no(word: str) -> bool:
    """Return whether `word` means "no" in a known language."""
    return word.casefold() in _WORDS_FOR_NO.split("|")
