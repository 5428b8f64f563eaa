-- From format 1 to format 2. A released migration is never edited.
ALTER TABLE scores ADD symptom TEXT;
ALTER TABLE marks ADD items TEXT NOT NULL DEFAULT '[]';
ALTER TABLE marks ADD is_given INTEGER NOT NULL DEFAULT 1;
CREATE TABLE slots (
    kind TEXT NOT NULL, question TEXT NOT NULL, subject TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (kind, question, subject)
);
CREATE TABLE writings (
    hand_in TEXT NOT NULL, label TEXT NOT NULL, digest TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (hand_in, label)
);
CREATE TABLE files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE starter (name TEXT PRIMARY KEY, source TEXT NOT NULL);
CREATE TABLE actions (number INTEGER PRIMARY KEY, marker TEXT NOT NULL, content TEXT NOT NULL);
CREATE TABLE packets (id TEXT PRIMARY KEY, generation INTEGER NOT NULL, base TEXT NOT NULL);
CREATE TABLE clashes (
    kind TEXT NOT NULL, question TEXT NOT NULL, subject TEXT NOT NULL, packet TEXT NOT NULL,
    marker TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (kind, question, subject, packet)
);
CREATE TABLE state (generation INTEGER NOT NULL, packet TEXT NOT NULL);
INSERT INTO state VALUES (0, '');
