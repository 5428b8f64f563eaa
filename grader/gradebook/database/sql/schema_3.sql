-- Format 3. A released schema is never edited.
CREATE TABLE assignment (name TEXT NOT NULL, title TEXT NOT NULL, course TEXT NOT NULL, release INTEGER NOT NULL);
CREATE TABLE problems (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, max_score REAL NOT NULL, version TEXT NOT NULL,
    is_extra_credit INTEGER NOT NULL, position INTEGER NOT NULL
);
CREATE TABLE questions (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, text TEXT NOT NULL, figure TEXT NOT NULL, model_answer TEXT NOT NULL,
    rubric TEXT NOT NULL, is_extra_credit INTEGER NOT NULL, position INTEGER NOT NULL
);
CREATE TABLE starter_files (name TEXT PRIMARY KEY, source TEXT NOT NULL);
CREATE TABLE staff_files (role TEXT PRIMARY KEY, name TEXT NOT NULL, content BLOB NOT NULL);

CREATE TABLE submissions (
    id TEXT PRIMARY KEY, platform TEXT NOT NULL, platform_id TEXT NOT NULL, submitters TEXT NOT NULL,
    previous_id TEXT NOT NULL DEFAULT '',
    selected_attempt_id INTEGER, -- chosen by staff
    last_reviewed_attempt_id INTEGER -- the newest attempt in the gradebook when they chose
);
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, submission_id TEXT NOT NULL,
    sort_key TEXT NOT NULL, -- the order of attempts on the platform, or empty if it gives none
    upload_digest TEXT NOT NULL, -- of the files as uploaded
    content_digest TEXT NOT NULL DEFAULT '', -- of the unpacked files, without their names
    manifest TEXT, -- NULL if the files are not stored
    is_replacement INTEGER NOT NULL DEFAULT 0, is_withdrawn INTEGER NOT NULL DEFAULT 0,
    is_out_of_order INTEGER NOT NULL DEFAULT 0, -- it was imported after an attempt that is newer
    time_override TEXT NOT NULL DEFAULT 'null', notes TEXT NOT NULL DEFAULT '[]', flags TEXT NOT NULL DEFAULT '[]',
    partners TEXT NOT NULL DEFAULT '[]', sandbox_status TEXT NOT NULL DEFAULT 'null'
);
CREATE TABLE downloads (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, digest TEXT NOT NULL, platform TEXT NOT NULL,
    imported_at TEXT NOT NULL,
    is_partial INTEGER NOT NULL, -- only some of its students were imported
    is_withdrawn INTEGER NOT NULL, roster_name TEXT, roster_content BLOB
);
CREATE TABLE download_entries (
    attempt_id INTEGER NOT NULL, download_id INTEGER NOT NULL, submitted_at TEXT NOT NULL, is_late INTEGER,
    names TEXT NOT NULL,
    modified_at TEXT NOT NULL, -- of its newest file
    PRIMARY KEY (attempt_id, download_id)
);
CREATE TABLE files (digest TEXT PRIMARY KEY, compressed_content BLOB NOT NULL);

CREATE TABLE scores (
    attempt_id INTEGER NOT NULL, problem_id TEXT NOT NULL, status TEXT NOT NULL, score REAL, max_score REAL NOT NULL,
    feedback TEXT NOT NULL, detail TEXT NOT NULL, upload_digest TEXT NOT NULL, problem_version TEXT NOT NULL,
    cache_key TEXT NOT NULL, failure_signature TEXT, graded_at TEXT NOT NULL, result TEXT NOT NULL,
    grading_details TEXT NOT NULL, PRIMARY KEY (attempt_id, problem_id)
);
CREATE TABLE written_answers (attempt_id INTEGER PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE marks (
    submission_id TEXT NOT NULL, question_id TEXT NOT NULL, points REAL NOT NULL, comment TEXT NOT NULL,
    marker TEXT NOT NULL,
    upload_digest TEXT NOT NULL, -- of the attempt that was marked
    rubric_item_ids TEXT NOT NULL, has_score INTEGER NOT NULL,
    previous_max_points REAL, -- the points of the question when it was marked, if they have changed since
    marked_at TEXT NOT NULL, PRIMARY KEY (submission_id, question_id)
);
CREATE TABLE archived_marks ( -- of answers that do not count now
    submission_id TEXT NOT NULL, question_id TEXT NOT NULL, points REAL NOT NULL, comment TEXT NOT NULL,
    marker TEXT NOT NULL, upload_digest TEXT NOT NULL, rubric_item_ids TEXT NOT NULL, has_score INTEGER NOT NULL,
    previous_max_points REAL, marked_at TEXT NOT NULL, PRIMARY KEY (submission_id, question_id, upload_digest)
);
CREATE TABLE marking_values ( -- rubric items and page assignments
    kind TEXT NOT NULL, question_id TEXT NOT NULL, subject_id TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (kind, question_id, subject_id)
);
CREATE TABLE undo_stack (id INTEGER PRIMARY KEY, marker TEXT NOT NULL, content TEXT NOT NULL);

CREATE TABLE packets (
    id TEXT PRIMARY KEY,
    format_2_merge_base TEXT NOT NULL DEFAULT '[]' -- its values when format 2 last merged it
);
CREATE TABLE packet_edits ( -- only in a packet: an append-only log
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, marker TEXT NOT NULL, kind TEXT NOT NULL,
    question_id TEXT NOT NULL, subject_id TEXT NOT NULL, old_value TEXT NOT NULL, new_value TEXT NOT NULL
);
CREATE TABLE merged_edits (id TEXT PRIMARY KEY);
CREATE TABLE merge_conflicts (
    kind TEXT NOT NULL, question_id TEXT NOT NULL, subject_id TEXT NOT NULL,
    source_id TEXT NOT NULL, -- of the edit or, if format 2 merged it, of the packet
    marker TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (kind, question_id, subject_id, source_id)
);

CREATE TABLE published_grades (student_id TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE history (
    changed_at TEXT NOT NULL, student_id TEXT NOT NULL, item TEXT NOT NULL, old_score REAL, new_score REAL,
    cause TEXT NOT NULL
);
CREATE INDEX history_by_student ON history (student_id);
CREATE TABLE state (revision INTEGER NOT NULL, packet_id TEXT NOT NULL);
CREATE TABLE checksums (table_name TEXT PRIMARY KEY, checksum INTEGER NOT NULL);
