-- From format 2 to format 3. A released migration is never edited.
DROP INDEX IF EXISTS history_by_student;
ALTER TABLE assignment RENAME TO old_assignment;
ALTER TABLE problems RENAME TO old_problems;
ALTER TABLE questions RENAME TO old_questions;
ALTER TABLE attempts RENAME TO old_attempts;
ALTER TABLE scores RENAME TO old_scores;
ALTER TABLE marks RENAME TO old_marks;
ALTER TABLE history RENAME TO old_history;
ALTER TABLE files RENAME TO old_files;
ALTER TABLE packets RENAME TO old_packets;
ALTER TABLE state RENAME TO old_state;

{schema_3}

INSERT INTO assignment SELECT * FROM old_assignment;
INSERT INTO problems SELECT * FROM old_problems;
INSERT INTO questions SELECT * FROM old_questions;
INSERT INTO starter_files SELECT * FROM starter;
INSERT INTO staff_files SELECT * FROM inputs;
INSERT INTO submissions SELECT key, platform, id, owners, former_key, NULL, NULL FROM hand_ins;
INSERT INTO attempts
SELECT old.rowid, hand_in, label, digest, '', NULL, replaced, 0, 0,
    -- The time override moves to the attempt that it was given for, or else to the latest one.
    iif(old.rowid = (
        SELECT other.rowid FROM old_attempts AS other WHERE other.hand_in = old.hand_in
        ORDER BY other.digest IS (SELECT pin ->> 'digest' FROM hand_ins WHERE key = other.hand_in) DESC, label DESC
    ), pin, 'null'),
    notes, flags, partners, confinement
FROM old_attempts AS old JOIN hand_ins ON key = hand_in;
INSERT INTO downloads
SELECT 1, '(before format 3)', '', '', '', 1, 0,
    (SELECT name FROM inputs WHERE role = 'roster'), (SELECT content FROM inputs WHERE role = 'roster')
WHERE EXISTS (SELECT 1 FROM old_attempts);
INSERT INTO download_entries SELECT rowid, 1, time, late, entries, '' FROM old_attempts;
INSERT INTO files SELECT digest, compress(content) FROM old_files;
INSERT INTO scores
SELECT old_attempts.rowid, problem, status, score, max_score, feedback, detail, old_scores.digest, version, recipe,
    symptom, graded_at, result, evidence
FROM old_scores JOIN old_attempts USING (hand_in, label);
INSERT INTO written_answers
SELECT old_attempts.rowid, content FROM writings JOIN old_attempts USING (hand_in, label, digest);
INSERT INTO marks
SELECT hand_in, question, points, comment, marker, digest, items, is_given, NULL, marked_at FROM old_marks;
INSERT INTO marking_values SELECT * FROM slots;
INSERT INTO undo_stack SELECT * FROM actions;
INSERT INTO packets SELECT id, base FROM old_packets;
-- The ids follow from the content, so that every copy of a packet gives a shared edit the same one.
INSERT INTO packet_edits
SELECT NULL, sha256(packet || number || marker || edit.value), marker, edit.value ->> '$[0][0]',
    edit.value ->> '$[0][1]', edit.value ->> '$[0][2]', edit.value ->> '$[1]', edit.value ->> '$[2]'
FROM old_state, actions, json_each(content, '$.edits') AS edit WHERE packet != '' ORDER BY number, edit.key;
INSERT INTO merge_conflicts SELECT * FROM clashes;
INSERT INTO published_grades SELECT * FROM published;
INSERT INTO history SELECT * FROM old_history ORDER BY rowid;
INSERT INTO state SELECT * FROM old_state;

DROP TABLE old_assignment;
DROP TABLE old_problems;
DROP TABLE old_questions;
DROP TABLE old_attempts;
DROP TABLE old_scores;
DROP TABLE old_marks;
DROP TABLE old_history;
DROP TABLE old_files;
DROP TABLE old_packets;
DROP TABLE old_state;
DROP TABLE starter;
DROP TABLE inputs;
DROP TABLE hand_ins;
DROP TABLE writings;
DROP TABLE slots;
DROP TABLE actions;
DROP TABLE clashes;
DROP TABLE published;
