PRAGMA application_id = 1129727858;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE archived_marks ( -- of answers that do not count now
    submission_id TEXT NOT NULL, question_id TEXT NOT NULL, points REAL NOT NULL, comment TEXT NOT NULL,
    marker TEXT NOT NULL, upload_digest TEXT NOT NULL, rubric_item_ids TEXT NOT NULL, has_score INTEGER NOT NULL,
    previous_max_points REAL, marked_at TEXT NOT NULL, PRIMARY KEY (submission_id, question_id, upload_digest)
);
INSERT INTO "archived_marks" VALUES('canvas:4102','curve',0.0,'','tam','ad924763344b4719','[]',1,NULL,'2027-01-09T15:28:49+00:00');
CREATE TABLE assignment (name TEXT NOT NULL, title TEXT NOT NULL, course TEXT NOT NULL, release INTEGER NOT NULL);
INSERT INTO "assignment" VALUES('basics','Basics','Test course',0);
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
INSERT INTO "attempts" VALUES(1,'canvas:4102','00000000000000880032','54e4caf92f52922d','b3031dfa63d26be289b74e0af97c329e','{"files":{"answers.md":[93,"cc9f880257ccd19684dfbb679c43a37c",""],"basics-1.py":[107,"c7e78114883f40f3dc57fd6f94580049",""],"curve.png":[145,"146ce2e72fac4aeb5fc89e2744edcdea",""],"scan (2).pdf":[4,"315d429b7714cedb6ad04ac312401452",""]}}',0,0,0,'null','[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
INSERT INTO "attempts" VALUES(2,'canvas:4177','00000000000000880112','8b099e140659effe','ab15753b6a3a01394bc6163ed470f2db','{"files":{"hw/basics.py":[113,"9266f0a586ea89accd734123ff1ce8d0",""]}}',0,0,0,'{"source":"times.csv","time":"2026-03-04 09:00:00-05:00","digest":"8b099e140659effe"}','[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
INSERT INTO "attempts" VALUES(3,'canvas:4102','00000000000000880040','ad924763344b4719','ab15753b6a3a01394bc6163ed470f2db','{"files":{"basics.py":[113,"9266f0a586ea89accd734123ff1ce8d0",""]}}',0,0,0,'null','[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
CREATE TABLE checksums (table_name TEXT PRIMARY KEY, checksum INTEGER NOT NULL);
INSERT INTO "checksums" VALUES('sqlite_master',49889856415);
INSERT INTO "checksums" VALUES('assignment',1855049469);
INSERT INTO "checksums" VALUES('problems',7654537307);
INSERT INTO "checksums" VALUES('questions',4836819912);
INSERT INTO "checksums" VALUES('starter_files',3318475256);
INSERT INTO "checksums" VALUES('staff_files',12596759855);
INSERT INTO "checksums" VALUES('submissions',6549160297);
INSERT INTO "checksums" VALUES('attempts',4320835365);
INSERT INTO "checksums" VALUES('downloads',4882340844);
INSERT INTO "checksums" VALUES('download_entries',6244305849);
INSERT INTO "checksums" VALUES('scores',21375239173);
INSERT INTO "checksums" VALUES('written_answers',7051769279);
INSERT INTO "checksums" VALUES('marks',7017431008);
INSERT INTO "checksums" VALUES('archived_marks',3712612711);
INSERT INTO "checksums" VALUES('marking_values',6499713798);
INSERT INTO "checksums" VALUES('undo_stack',3758247106);
INSERT INTO "checksums" VALUES('packets',747388015);
INSERT INTO "checksums" VALUES('packet_edits',0);
INSERT INTO "checksums" VALUES('merged_edits',0);
INSERT INTO "checksums" VALUES('merge_conflicts',0);
INSERT INTO "checksums" VALUES('published_grades',3318255632);
INSERT INTO "checksums" VALUES('history',39992101447);
INSERT INTO "checksums" VALUES('state',2462556996);
CREATE TABLE download_entries (
    attempt_id INTEGER NOT NULL, download_id INTEGER NOT NULL, submitted_at TEXT NOT NULL, is_late INTEGER,
    names TEXT NOT NULL,
    modified_at TEXT NOT NULL, -- of its newest file
    PRIMARY KEY (attempt_id, download_id)
);
INSERT INTO "download_entries" VALUES(1,1,'',0,'["okaforamara_4102_880029_curve.png","okaforamara_4102_880030_answers.md","okaforamara_4102_880031_basics-1.py","okaforamara_4102_880032_scan (2).pdf"]','2027-01-09T15:28:48.426214+00:00');
INSERT INTO "download_entries" VALUES(2,1,'',1,'["lindqvistbo_LATE_4177_880112_hw.zip"]','2027-01-09T15:28:48.426145+00:00');
INSERT INTO "download_entries" VALUES(3,2,'',0,'["okaforamara_4102_880040_basics.py"]','2027-01-09T15:28:48.816883+00:00');
INSERT INTO "download_entries" VALUES(2,2,'',1,'["lindqvistbo_LATE_4177_880112_hw.zip"]','2027-01-09T15:28:48.816965+00:00');
CREATE TABLE downloads (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, digest TEXT NOT NULL, platform TEXT NOT NULL,
    imported_at TEXT NOT NULL,
    is_partial INTEGER NOT NULL, -- only some of its students were imported
    is_withdrawn INTEGER NOT NULL, roster_name TEXT, roster_content BLOB
);
INSERT INTO "downloads" VALUES(1,'download','864020d49a3c23c7233192e00d71a5ec','canvas','2027-01-09T15:28:48+00:00',0,0,'roster.csv',X'53747564656E742C49442C53495320557365722049442C534953204C6F67696E2049442C53656374696F6E2C5175697A202837303031292C426173696373202837333130292C43757272656E742053636F72650A2C2C2C2C2C2C4D616E75616C20506F7374696E672C0A20202020506F696E747320506F737369626C652C2C2C2C2C31302E30302C392E35302C2872656164206F6E6C79290A224F6B61666F722C20416D617261222C343130322C303130303230302C616F6B61666F722C566973696F6E20412C382E30302C2C38302E30300A224C696E6471766973742C20426F222C343137372C3130303330302C626C696E64712C566973696F6E20412C372E30302C2C37302E30300A225175697370652C20496EC3A973222C343331352C3130303430302C697175697370652C566973696F6E20422C362E30302C352E30302C36302E30300A2253747564656E742C2054657374222C343939392C2C3066336139632C566973696F6E20412C2C2C0A');
INSERT INTO "downloads" VALUES(2,'download','0da09d1df06650ece7f6ef821f69610c','canvas','2027-01-09T15:28:49+00:00',0,1,'roster.csv',X'53747564656E742C49442C53495320557365722049442C534953204C6F67696E2049442C53656374696F6E2C5175697A202837303031292C426173696373202837333130292C43757272656E742053636F72650A2C2C2C2C2C2C4D616E75616C20506F7374696E672C0A20202020506F696E747320506F737369626C652C2C2C2C2C31302E30302C392E35302C2872656164206F6E6C79290A224F6B61666F722C20416D617261222C343130322C303130303230302C616F6B61666F722C566973696F6E20412C382E30302C2C38302E30300A224C696E6471766973742C20426F222C343137372C3130303330302C626C696E64712C566973696F6E20412C372E30302C2C37302E30300A225175697370652C20496EC3A973222C343331352C3130303430302C697175697370652C566973696F6E20422C362E30302C352E30302C36302E30300A2253747564656E742C2054657374222C343939392C2C3066336139632C566973696F6E20412C2C2C0A');
CREATE TABLE files (digest TEXT PRIMARY KEY, compressed_content BLOB NOT NULL);
INSERT INTO "files" VALUES('cc9f880257ccd19684dfbb679c43a37c',X'28B52FFD245D8D0200D204111780C56D416B4BC83EFFE3E2D96B690AEC04616438EC464747242C60868484BB849E826DC78F6965E7D4F52EEED2A25A1B1DD0F8EA887E73AD3E15E38878C79B0366E71803002F6254EEB93828287A353809');
INSERT INTO "files" VALUES('c7e78114883f40f3dc57fd6f94580049',X'28B52FFD246B4D020062040F15A0A53A0095755BA01E360A55677F6C8DE5F4AB8807E26E1FD8E16E6780CAE894F7DD70293312658B897885027AD24AA7B61581BBD90816222D260103100506F9B84A0452061165E8F0');
INSERT INTO "files" VALUES('146ce2e72fac4aeb5fc89e2744edcdea',X'28B52FFD2491250300C40589504E470D0A1A0A0000000D494844520000003C0000002808020000002DD90EA80000005849444154789CD5CE4111003008C0B0AEFE3D330F7CB84641DED023411224E47560E303B421014FA6F4C6EA0000000049454E44AE4260820100833C5D14C7650167');
INSERT INTO "files" VALUES('315d429b7714cedb6ad04ac312401452',X'28B52FFD240421000025504446A7C5C73D');
INSERT INTO "files" VALUES('9266f0a586ea89accd734123ff1ce8d0',X'28B52FFD24715D0200C2840F14A057070095755B40054BF1DFBCCFBEF99C7E15F103F796A403DC4B45B2E797EEF1B23101F7582188A8529F9BB1063C38ADA65FB63D08DC3B2A4D199F9B0310050C79BA520452061374A187');
CREATE TABLE history (
    changed_at TEXT NOT NULL, student_id TEXT NOT NULL, item TEXT NOT NULL, old_score REAL, new_score REAL,
    cause TEXT NOT NULL
);
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','aokafor','double',NULL,2.0,'full credit: A typo in the statement');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','aokafor','automatic score',NULL,6.0,'first graded');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','blindq','double',NULL,2.0,'full credit: A typo in the statement');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','blindq','automatic score',NULL,4.5,'first graded');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','aokafor','curve (written)',NULL,2.0,'marked by tam');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','blindq','total (written)',NULL,1.0,'marked by tam');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','blindq','curve (written)',NULL,0.5,'marked by tam');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','blindq','late penalty',NULL,0.6,'Due Tue 2026-03-03 23:59 EST. Handed in Wed 2026-03-04 09:00 EST: 1 day late. 1 day at 10%: 10% comes off the score.');
INSERT INTO "history" VALUES('2027-01-09T15:28:48+00:00','blindq','final score',NULL,5.4,'marked by tam; late penalty');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','total',3.0,1.5,'other work counts now');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','curve (written)',2.0,0.0,'marked by tam');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','download 2',NULL,NULL,'withdrawn by tam: Sent by mistake');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','total',1.5,3.0,'other work counts now');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','curve (written)',0.0,2.0,'marked by tam');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','total (written)',NULL,1.5,'marked by tam on the rubric');
INSERT INTO "history" VALUES('2027-01-09T15:28:49+00:00','aokafor','final score',NULL,9.5,'marked by tam on the rubric');
CREATE TABLE marking_values ( -- rubric items and page assignments
    kind TEXT NOT NULL, question_id TEXT NOT NULL, subject_id TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (kind, question_id, subject_id)
);
INSERT INTO "marking_values" VALUES('item','total','189b8dbf','{"points":1.0,"text":"Exact arithmetic.","position":0,"source":[1.0,"Exact arithmetic."]}');
INSERT INTO "marking_values" VALUES('item','total','24fa1f76','{"points":0.5,"text":"Rounding.","position":1,"source":[0.5,"Rounding."]}');
INSERT INTO "marking_values" VALUES('item','curve','8b6ea550','{"points":2.0,"text":"The figure and its description.","position":0,"source":[2.0,"The figure and its description."]}');
CREATE TABLE marks (
    submission_id TEXT NOT NULL, question_id TEXT NOT NULL, points REAL NOT NULL, comment TEXT NOT NULL,
    marker TEXT NOT NULL,
    upload_digest TEXT NOT NULL, -- of the attempt that was marked
    rubric_item_ids TEXT NOT NULL, has_score INTEGER NOT NULL,
    previous_max_points REAL, -- the points of the question when it was marked, if they have changed since
    marked_at TEXT NOT NULL, PRIMARY KEY (submission_id, question_id)
);
INSERT INTO "marks" VALUES('canvas:4177','total',1.0,'','tam','8b099e140659effe','[]',1,NULL,'2027-01-09T15:28:48+00:00');
INSERT INTO "marks" VALUES('canvas:4177','curve',0.5,'Label the axes.','tam','8b099e140659effe','[]',1,NULL,'2027-01-09T15:28:48+00:00');
INSERT INTO "marks" VALUES('canvas:4102','curve',2.0,'','tam','54e4caf92f52922d','[]',1,NULL,'2027-01-09T15:28:49+00:00');
INSERT INTO "marks" VALUES('canvas:4102','total',0.0,'','tam','54e4caf92f52922d','["189b8dbf","24fa1f76"]',1,NULL,'2027-01-09T15:28:49+00:00');
CREATE TABLE merge_conflicts (
    kind TEXT NOT NULL, question_id TEXT NOT NULL, subject_id TEXT NOT NULL,
    source_id TEXT NOT NULL, -- of the edit or, if format 2 merged it, of the packet
    marker TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (kind, question_id, subject_id, source_id)
);
CREATE TABLE merged_edits (id TEXT PRIMARY KEY);
CREATE TABLE packet_edits ( -- only in a packet: an append-only log
    position INTEGER PRIMARY KEY, id TEXT NOT NULL, marker TEXT NOT NULL, kind TEXT NOT NULL,
    question_id TEXT NOT NULL, subject_id TEXT NOT NULL, old_value TEXT NOT NULL, new_value TEXT NOT NULL
);
CREATE TABLE packets (
    id TEXT PRIMARY KEY,
    format_2_merge_base TEXT NOT NULL DEFAULT '[]' -- its values when format 2 last merged it
);
INSERT INTO "packets" VALUES('18df70c9f0875840','[]');
CREATE TABLE problems (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, max_score REAL NOT NULL, version TEXT NOT NULL,
    is_extra_credit INTEGER NOT NULL, position INTEGER NOT NULL
);
INSERT INTO "problems" VALUES('double','Double',2.0,'93e44edfcb275cb09159b0c2',0,0);
INSERT INTO "problems" VALUES('total','Total',3.0,'0825ebe490d6f60fbea3fb06',0,1);
INSERT INTO "problems" VALUES('extremes','Extremes',1.0,'de981c2e04cd2977ebc3c35c',0,2);
CREATE TABLE published_grades (student_id TEXT PRIMARY KEY, content TEXT NOT NULL);
INSERT INTO "published_grades" VALUES('iquispe','{"state":"no submission","scores":{},"digest":"","hand_in":""}');
INSERT INTO "published_grades" VALUES('blindq','{"state":"graded","scores":{"automatic score":[4.5,""],"double":[2.0,"full credit: A typo in the statement"],"total":[1.5,""],"extremes":[1.0,""],"total (written)":[1.0,"marked by tam"],"curve (written)":[0.5,"marked by tam"],"late penalty":[0.6,"Due Tue 2026-03-03 23:59 EST. Handed in Wed 2026-03-04 09:00 EST: 1 day late. 1 day at 10%: 10% comes off the score."],"final score":[5.4,""]},"digest":"8b099e140659effe","hand_in":"canvas:4177"}');
INSERT INTO "published_grades" VALUES('aokafor','{"state":"graded","scores":{"automatic score":[6.0,""],"double":[2.0,"full credit: A typo in the statement"],"total":[3.0,""],"extremes":[1.0,""],"total (written)":[1.5,"marked by tam on the rubric"],"curve (written)":[2.0,"marked by tam"],"late penalty":[0.0,"Due Tue 2026-03-03 23:59 EST. Handed in on time."],"final score":[9.5,""]},"digest":"54e4caf92f52922d","hand_in":"canvas:4102"}');
CREATE TABLE questions (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, text TEXT NOT NULL, figure TEXT NOT NULL, model_answer TEXT NOT NULL,
    rubric TEXT NOT NULL, is_extra_credit INTEGER NOT NULL, position INTEGER NOT NULL
);
INSERT INTO "questions" VALUES('total','The order of a sum','Does $\sum_i x_i$ depend on the order of the entries?','','In exact arithmetic it does not, since addition is commutative and associative. In floating point each
partial sum is rounded, so the last digits may differ.','[[1.0,"Exact arithmetic."],[0.5,"Rounding."]]',0,0);
INSERT INTO "questions" VALUES('curve','A curve','Describe the running total.','The running total of ten numbers.','It rises wherever an entry is positive, and falls wherever one is negative.','[[2.0,"The figure and its description."]]',0,1);
CREATE TABLE scores (
    attempt_id INTEGER NOT NULL, problem_id TEXT NOT NULL, status TEXT NOT NULL, score REAL, max_score REAL NOT NULL,
    feedback TEXT NOT NULL, detail TEXT NOT NULL, upload_digest TEXT NOT NULL, problem_version TEXT NOT NULL,
    cache_key TEXT NOT NULL, failure_signature TEXT, graded_at TEXT NOT NULL, result TEXT NOT NULL,
    grading_details TEXT NOT NULL, PRIMARY KEY (attempt_id, problem_id)
);
INSERT INTO "scores" VALUES(1,'double','passed',2.0,2.0,'All cases pass.','','54e4caf92f52922d','93e44edfcb275cb09159b0c2','4bcc691b509d98ee3d32e2b4',NULL,'2027-01-09T15:28:48+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}],"unconfirmed":0.0}','{"definitions":[{"function":"double","place":"basics-1.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[],"helpers":[]}');
INSERT INTO "scores" VALUES(1,'total','passed',3.0,3.0,'All cases pass.','','54e4caf92f52922d','0825ebe490d6f60fbea3fb06','f3eda0d08b1a26345455f101',NULL,'2027-01-09T15:28:48+00:00','{"id":"total","title":"Total","status":"passed","score":3.0,"max_score":3.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"passed","score":1.5,"max_score":1.5}],"unconfirmed":0.0}','{"definitions":[{"function":"total","place":"basics-1.py, line 3","source":"def total(x):\n    return sum(x)"}],"failures":[],"helpers":[]}');
INSERT INTO "scores" VALUES(1,'extremes','passed',1.0,1.0,'All cases pass.','','54e4caf92f52922d','de981c2e04cd2977ebc3c35c','a6bdc93e3a6d62df41a92626',NULL,'2027-01-09T15:28:48+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}],"unconfirmed":0.0}','{"definitions":[{"function":"extremes","place":"basics-1.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[],"helpers":[]}');
INSERT INTO "scores" VALUES(2,'double','passed',2.0,2.0,'All cases pass.','','8b099e140659effe','93e44edfcb275cb09159b0c2','4bcc691b509d98ee3d32e2b4',NULL,'2027-01-09T15:28:48+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}],"unconfirmed":0.0}','{"definitions":[{"function":"double","place":"hw/basics.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[],"helpers":[]}');
INSERT INTO "scores" VALUES(2,'total','failed',1.5,3.0,'You drop the signs.','total, hidden case 2 (“negative”): The result is 16.871762, but should be -16.871762.','8b099e140659effe','0825ebe490d6f60fbea3fb06','f3eda0d08b1a26345455f101','{"function":"total","mistake":"You drop the signs."}','2027-01-09T15:28:48+00:00','{"id":"total","title":"Total","status":"failed","score":1.5,"max_score":3.0,"feedback":"You drop the signs.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"failed","score":0.0,"max_score":1.5}],"hint":"Add.","example":{"function":"total","part":"negative","message":"The result is 15.865457, but should be -15.865457.","arguments":[{"name":"x","text":"[-2.339145, -7.612333, -5.913979]"}],"results":[{"name":"Yours","text":"15.86545677"},{"name":"Expected","text":"-15.86545677"}],"reproduce":"grader run total 2"},"unconfirmed":0.0}','{"definitions":[{"function":"total","place":"hw/basics.py, line 3","source":"def total(x):\n    return abs(x).sum()"}],"failures":[{"function":"total","part":"hidden case 2 (“negative”)","message":"The result is 16.871762, but should be -16.871762.","arguments":[{"name":"x","text":"[-2.475089, -8.857956, -5.538718]"}],"results":[{"name":"Returned","text":"16.87176227"},{"name":"Expected","text":"-16.87176227"}]}],"helpers":[]}');
INSERT INTO "scores" VALUES(2,'extremes','passed',1.0,1.0,'All cases pass.','','8b099e140659effe','de981c2e04cd2977ebc3c35c','a6bdc93e3a6d62df41a92626',NULL,'2027-01-09T15:28:48+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}],"unconfirmed":0.0}','{"definitions":[{"function":"extremes","place":"hw/basics.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[],"helpers":[]}');
INSERT INTO "scores" VALUES(3,'double','passed',2.0,2.0,'All cases pass.','','ad924763344b4719','93e44edfcb275cb09159b0c2','4bcc691b509d98ee3d32e2b4',NULL,'2027-01-09T15:28:49+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}],"unconfirmed":0.0}','{"definitions":[{"function":"double","place":"basics.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[],"helpers":[]}');
INSERT INTO "scores" VALUES(3,'total','failed',1.5,3.0,'You drop the signs.','total, hidden case 2 (“negative”): The result is 16.871762, but should be -16.871762.','ad924763344b4719','0825ebe490d6f60fbea3fb06','f3eda0d08b1a26345455f101','{"function":"total","mistake":"You drop the signs."}','2027-01-09T15:28:49+00:00','{"id":"total","title":"Total","status":"failed","score":1.5,"max_score":3.0,"feedback":"You drop the signs.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"failed","score":0.0,"max_score":1.5}],"hint":"Add.","example":{"function":"total","part":"negative","message":"The result is 15.865457, but should be -15.865457.","arguments":[{"name":"x","text":"[-2.339145, -7.612333, -5.913979]"}],"results":[{"name":"Yours","text":"15.86545677"},{"name":"Expected","text":"-15.86545677"}],"reproduce":"grader run total 2"},"unconfirmed":0.0}','{"definitions":[{"function":"total","place":"basics.py, line 3","source":"def total(x):\n    return abs(x).sum()"}],"failures":[{"function":"total","part":"hidden case 2 (“negative”)","message":"The result is 16.871762, but should be -16.871762.","arguments":[{"name":"x","text":"[-2.475089, -8.857956, -5.538718]"}],"results":[{"name":"Returned","text":"16.87176227"},{"name":"Expected","text":"-16.87176227"}]}],"helpers":[]}');
INSERT INTO "scores" VALUES(3,'extremes','passed',1.0,1.0,'All cases pass.','','ad924763344b4719','de981c2e04cd2977ebc3c35c','a6bdc93e3a6d62df41a92626',NULL,'2027-01-09T15:28:49+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}],"unconfirmed":0.0}','{"definitions":[{"function":"extremes","place":"basics.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[],"helpers":[]}');
CREATE TABLE staff_files (role TEXT PRIMARY KEY, name TEXT NOT NULL, content BLOB NOT NULL);
INSERT INTO "staff_files" VALUES('roster','roster.csv',X'53747564656E742C49442C53495320557365722049442C534953204C6F67696E2049442C53656374696F6E2C5175697A202837303031292C426173696373202837333130292C43757272656E742053636F72650A2C2C2C2C2C2C4D616E75616C20506F7374696E672C0A20202020506F696E747320506F737369626C652C2C2C2C2C31302E30302C392E35302C2872656164206F6E6C79290A224F6B61666F722C20416D617261222C343130322C303130303230302C616F6B61666F722C566973696F6E20412C382E30302C2C38302E30300A224C696E6471766973742C20426F222C343137372C3130303330302C626C696E64712C566973696F6E20412C372E30302C2C37302E30300A225175697370652C20496EC3A973222C343331352C3130303430302C697175697370652C566973696F6E20422C362E30302C352E30302C36302E30300A2253747564656E742C2054657374222C343939392C2C3066336139632C566973696F6E20412C2C2C0A');
INSERT INTO "staff_files" VALUES('policy.toml','../policy.toml',X'74696D655F7A6F6E65203D2022416D65726963612F4E65775F596F726B220A5B6C6174655D0A70657263656E74203D2031300A6170706C6965645F6279203D2022677261646572220A5B61737369676E6D656E74732E6261736963735D0A647565203D2022323032362D30332D30332032333A3539220A66756C6C5F6372656469742E646F75626C65203D202241207479706F20696E207468652073746174656D656E74220A');
INSERT INTO "staff_files" VALUES('term-wide times','term-wide times.csv',X'73747564656E742C61737369676E6D656E742C7375626D69747465640A626C696E64712C6261736963732C323032362D30332D30342030393A30300A');
INSERT INTO "staff_files" VALUES('column','7310',X'');
CREATE TABLE starter_files (name TEXT PRIMARY KEY, source TEXT NOT NULL);
INSERT INTO "starter_files" VALUES('tools.py','def twice(x):
    return 2 * x
');
INSERT INTO "starter_files" VALUES('basics.py','import numpy as np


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
CREATE TABLE state (revision INTEGER NOT NULL, packet_id TEXT NOT NULL);
INSERT INTO "state" VALUES(15,'');
CREATE TABLE submissions (
    id TEXT PRIMARY KEY, platform TEXT NOT NULL, platform_id TEXT NOT NULL, submitters TEXT NOT NULL,
    previous_id TEXT NOT NULL DEFAULT '',
    selected_attempt_id INTEGER, -- chosen by staff
    last_reviewed_attempt_id INTEGER -- the newest attempt in the gradebook when they chose
);
INSERT INTO "submissions" VALUES('canvas:4102','canvas','4102','[{"id":"4102","name":"okaforamara"}]','',NULL,NULL);
INSERT INTO "submissions" VALUES('canvas:4177','canvas','4177','[{"id":"4177","name":"lindqvistbo"}]','',NULL,NULL);
CREATE TABLE undo_stack (id INTEGER PRIMARY KEY, marker TEXT NOT NULL, content TEXT NOT NULL);
INSERT INTO "undo_stack" VALUES(1,'tam','{"question":"total","script":"d6499e1dc6eda984","edits":[[["mark","total","canvas:4102"],"null","{\"points\":0.0,\"comment\":\"\",\"marker\":\"tam\",\"digest\":\"54e4caf92f52922d\",\"items\":[\"189b8dbf\"],\"is_given\":true,\"previous_max_points\":null}"]],"settled":[]}');
INSERT INTO "undo_stack" VALUES(2,'tam','{"question":"total","script":"d6499e1dc6eda984","edits":[[["mark","total","canvas:4102"],"{\"points\":0.0,\"comment\":\"\",\"marker\":\"tam\",\"digest\":\"54e4caf92f52922d\",\"items\":[\"189b8dbf\"],\"is_given\":true,\"previous_max_points\":null}","{\"points\":0.0,\"comment\":\"\",\"marker\":\"tam\",\"digest\":\"54e4caf92f52922d\",\"items\":[\"189b8dbf\",\"24fa1f76\"],\"is_given\":true,\"previous_max_points\":null}"]],"settled":[]}');
CREATE TABLE written_answers (attempt_id INTEGER PRIMARY KEY, content TEXT NOT NULL);
INSERT INTO "written_answers" VALUES(1,'{"answers":{"curve":{"text":"![](curve.png)","excerpts":[{"digest":"146ce2e72fac4aeb5fc89e2744edcdea"}]},"total":{"text":"It does not."}},"documents":[{"name":"curve.png","digest":"146ce2e72fac4aeb5fc89e2744edcdea"},{"name":"scan (2).pdf","digest":"315d429b7714cedb6ad04ac312401452"}]}');
INSERT INTO "written_answers" VALUES(2,'{"answers":{"curve":{},"total":{}}}');
INSERT INTO "written_answers" VALUES(3,'{"answers":{"curve":{},"total":{}}}');
CREATE INDEX history_by_student ON history (student_id);
COMMIT;
