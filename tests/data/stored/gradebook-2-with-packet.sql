PRAGMA application_id = 1129727858;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE actions (number INTEGER PRIMARY KEY, marker TEXT NOT NULL, content TEXT NOT NULL);
CREATE TABLE assignment (
    name TEXT NOT NULL, title TEXT NOT NULL, course TEXT NOT NULL, release INTEGER NOT NULL
);
INSERT INTO "assignment" VALUES('basics','Basics','Test course',0);
CREATE TABLE attempts (
    hand_in TEXT NOT NULL, label TEXT NOT NULL, time TEXT NOT NULL, late INTEGER, entries TEXT NOT NULL,
    digest TEXT NOT NULL, replaced INTEGER NOT NULL, notes TEXT NOT NULL DEFAULT '[]',
    flags TEXT NOT NULL DEFAULT '[]', partners TEXT NOT NULL DEFAULT '[]',
    confinement TEXT NOT NULL DEFAULT 'null', PRIMARY KEY (hand_in, label)
);
INSERT INTO "attempts" VALUES('ada','','',NULL,'[]','8d62c1e027ebdab0',0,'[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
INSERT INTO "attempts" VALUES('ben','','',NULL,'[]','bef118f4230f1050',0,'[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
CREATE TABLE clashes (
    kind TEXT NOT NULL, question TEXT NOT NULL, subject TEXT NOT NULL, packet TEXT NOT NULL,
    marker TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (kind, question, subject, packet)
);
CREATE TABLE files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
INSERT INTO "files" VALUES('146ce2e72fac4aeb5fc89e2744edcdea',X'89504E470D0A1A0A0000000D494844520000003C0000002808020000002DD90EA80000005849444154789CD5CE4111003008C0B0AEFE3D330F7CB84641DED0234112244112244112244112244112244112244112244112244112244112244112244112244112244112244112244112244112244112244112E47560E303B421014FA6F4C6EA0000000049454E44AE426082');
CREATE TABLE hand_ins (
    key TEXT PRIMARY KEY, platform TEXT NOT NULL, id TEXT NOT NULL, owners TEXT NOT NULL,
    former_key TEXT NOT NULL DEFAULT '', pin TEXT NOT NULL DEFAULT 'null'
);
INSERT INTO "hand_ins" VALUES('ada','folder','ada','[{"id":"ada"}]','','null');
INSERT INTO "hand_ins" VALUES('ben','folder','ben','[{"id":"ben"}]','','null');
CREATE TABLE history (
    time TEXT NOT NULL, student TEXT NOT NULL, item TEXT NOT NULL, old REAL, new REAL, cause TEXT NOT NULL
);
INSERT INTO "history" VALUES('2027-01-09T14:56:39+00:00','ada','automatic score',NULL,6.0,'first graded');
INSERT INTO "history" VALUES('2027-01-09T14:56:39+00:00','ben','automatic score',NULL,6.0,'first graded');
INSERT INTO "history" VALUES('2027-01-09T14:56:39+00:00','ada','total (written)',NULL,1.0,'marked by uma on the rubric');
CREATE TABLE inputs (role TEXT PRIMARY KEY, name TEXT NOT NULL, content BLOB NOT NULL);
CREATE TABLE marks (
    hand_in TEXT NOT NULL, question TEXT NOT NULL, points REAL NOT NULL, comment TEXT NOT NULL,
    marker TEXT NOT NULL, digest TEXT NOT NULL, marked_at TEXT NOT NULL, items TEXT NOT NULL DEFAULT '[]', is_given INTEGER NOT NULL DEFAULT 1, PRIMARY KEY (hand_in, question)
);
INSERT INTO "marks" VALUES('ada','total',0.0,'','uma','8d62c1e027ebdab0','2027-01-09T14:56:39+00:00','["189b8dbf"]',1);
CREATE TABLE packets (id TEXT PRIMARY KEY, generation INTEGER NOT NULL, base TEXT NOT NULL);
INSERT INTO "packets" VALUES('5cb16139d4d511f9',2,'[[["item","curve","8b6ea550"],"{\"points\":2.0,\"text\":\"The figure and its description.\",\"position\":0,\"source\":[2.0,\"The figure and its description.\"]}"],[["item","total","189b8dbf"],"{\"points\":1.0,\"text\":\"Exact arithmetic.\",\"position\":0,\"source\":[1.0,\"Exact arithmetic.\"]}"],[["item","total","24fa1f76"],"{\"points\":0.5,\"text\":\"Rounding.\",\"position\":1,\"source\":[0.5,\"Rounding.\"]}"],[["mark","total","ada"],"{\"points\":0.0,\"comment\":\"\",\"marker\":\"uma\",\"digest\":\"8d62c1e027ebdab0\",\"items\":[\"189b8dbf\"],\"is_given\":true}"]]');
CREATE TABLE problems (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, max_score REAL NOT NULL, version TEXT NOT NULL,
    extra INTEGER NOT NULL, position INTEGER NOT NULL
);
INSERT INTO "problems" VALUES('double','Double',2.0,'93e44edfcb275cb09159b0c2',0,0);
INSERT INTO "problems" VALUES('total','Total',3.0,'0825ebe490d6f60fbea3fb06',0,1);
INSERT INTO "problems" VALUES('extremes','Extremes',1.0,'de981c2e04cd2977ebc3c35c',0,2);
CREATE TABLE published (student TEXT PRIMARY KEY, scores TEXT NOT NULL);
INSERT INTO "published" VALUES('ben','{"state":"not marked","scores":{"automatic score":[6.0,""],"double":[2.0,""],"total":[3.0,""],"extremes":[1.0,""]},"digest":"bef118f4230f1050","hand_in":"ben"}');
INSERT INTO "published" VALUES('ada','{"state":"not marked","scores":{"automatic score":[6.0,""],"double":[2.0,""],"total":[3.0,""],"extremes":[1.0,""],"total (written)":[1.0,"marked by uma on the rubric"]},"digest":"8d62c1e027ebdab0","hand_in":"ada"}');
CREATE TABLE questions (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, text TEXT NOT NULL, figure TEXT NOT NULL,
    model_answer TEXT NOT NULL, rubric TEXT NOT NULL, extra INTEGER NOT NULL, position INTEGER NOT NULL
);
INSERT INTO "questions" VALUES('total','The order of a sum','Does $\sum_i x_i$ depend on the order of the entries?','','In exact arithmetic it does not, since addition is commutative and associative. In floating point each
partial sum is rounded, so the last digits may differ.','[[1.0,"Exact arithmetic."],[0.5,"Rounding."]]',0,0);
INSERT INTO "questions" VALUES('curve','A curve','Describe the running total.','The running total of ten numbers.','It rises wherever an entry is positive, and falls wherever one is negative.','[[2.0,"The figure and its description."]]',0,1);
CREATE TABLE scores (
    hand_in TEXT NOT NULL, label TEXT NOT NULL, problem TEXT NOT NULL, status TEXT NOT NULL, score REAL,
    max_score REAL NOT NULL, feedback TEXT NOT NULL, detail TEXT NOT NULL, digest TEXT NOT NULL,
    version TEXT NOT NULL, recipe TEXT NOT NULL, graded_at TEXT NOT NULL, result TEXT NOT NULL,
    evidence TEXT NOT NULL, symptom TEXT, PRIMARY KEY (hand_in, label, problem)
);
INSERT INTO "scores" VALUES('ada','','double','passed',2.0,2.0,'All cases pass.','','8d62c1e027ebdab0','93e44edfcb275cb09159b0c2','6e2909720346e95a27caccad','2027-01-09T14:56:39+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}]}','{"definitions":[{"function":"double","place":"basics.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[],"helpers":[]}',NULL);
INSERT INTO "scores" VALUES('ada','','total','passed',3.0,3.0,'All cases pass.','','8d62c1e027ebdab0','0825ebe490d6f60fbea3fb06','7cf25794f6b833a52c2f0f8a','2027-01-09T14:56:39+00:00','{"id":"total","title":"Total","status":"passed","score":3.0,"max_score":3.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"passed","score":1.5,"max_score":1.5}]}','{"definitions":[{"function":"total","place":"basics.py, line 3","source":"def total(x):\n    return sum(x)"}],"failures":[],"helpers":[]}',NULL);
INSERT INTO "scores" VALUES('ada','','extremes','passed',1.0,1.0,'All cases pass.','','8d62c1e027ebdab0','de981c2e04cd2977ebc3c35c','141549c3c87ad5bcc6d5409a','2027-01-09T14:56:39+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}]}','{"definitions":[{"function":"extremes","place":"basics.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[],"helpers":[]}',NULL);
INSERT INTO "scores" VALUES('ben','','double','passed',2.0,2.0,'All cases pass.','','bef118f4230f1050','93e44edfcb275cb09159b0c2','6e2909720346e95a27caccad','2027-01-09T14:56:39+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}]}','{"definitions":[{"function":"double","place":"basics.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[],"helpers":[]}',NULL);
INSERT INTO "scores" VALUES('ben','','total','passed',3.0,3.0,'All cases pass.','','bef118f4230f1050','0825ebe490d6f60fbea3fb06','7cf25794f6b833a52c2f0f8a','2027-01-09T14:56:39+00:00','{"id":"total","title":"Total","status":"passed","score":3.0,"max_score":3.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"passed","score":1.5,"max_score":1.5}]}','{"definitions":[{"function":"total","place":"basics.py, line 3","source":"def total(x):\n    return sum(x)"}],"failures":[],"helpers":[]}',NULL);
INSERT INTO "scores" VALUES('ben','','extremes','passed',1.0,1.0,'All cases pass.','','bef118f4230f1050','de981c2e04cd2977ebc3c35c','141549c3c87ad5bcc6d5409a','2027-01-09T14:56:39+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}]}','{"definitions":[{"function":"extremes","place":"basics.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[],"helpers":[]}',NULL);
CREATE TABLE slots (
    kind TEXT NOT NULL, question TEXT NOT NULL, subject TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (kind, question, subject)
);
INSERT INTO "slots" VALUES('item','total','189b8dbf','{"points":1.0,"text":"Exact arithmetic.","position":0,"source":[1.0,"Exact arithmetic."]}');
INSERT INTO "slots" VALUES('item','total','24fa1f76','{"points":0.5,"text":"Rounding.","position":1,"source":[0.5,"Rounding."]}');
INSERT INTO "slots" VALUES('item','curve','8b6ea550','{"points":2.0,"text":"The figure and its description.","position":0,"source":[2.0,"The figure and its description."]}');
CREATE TABLE starter (name TEXT PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO "starter" VALUES('tools.py','def twice(x):
    return 2 * x
');
INSERT INTO "starter" VALUES('basics.py','import numpy as np


def double(x):
    """Twice each entry."""
    raise NotImplementedError


def total(x):
    """The sum of the entries."""
    raise NotImplementedError


def extremes(x):
    """The smallest and the largest entry."""
    raise NotImplementedError
');
CREATE TABLE state (generation INTEGER NOT NULL, packet TEXT NOT NULL);
INSERT INTO "state" VALUES(4,'');
CREATE TABLE writings (
    hand_in TEXT NOT NULL, label TEXT NOT NULL, digest TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (hand_in, label)
);
INSERT INTO "writings" VALUES('ada','','8d62c1e027ebdab0','{"answers":{"curve":{"text":"A","excerpts":[{"digest":"146ce2e72fac4aeb5fc89e2744edcdea"}]},"total":{"text":"A"}},"documents":[{"name":"curve.png","digest":"146ce2e72fac4aeb5fc89e2744edcdea"}]}');
INSERT INTO "writings" VALUES('ben','','bef118f4230f1050','{"answers":{"curve":{"text":"B"},"total":{"text":"B"}}}');
CREATE INDEX history_by_student ON history (student)
;
COMMIT;
