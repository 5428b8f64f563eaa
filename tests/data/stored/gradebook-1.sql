PRAGMA application_id = 1129727858;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "attempts" VALUES('canvas:4102','00000000000000880032','',0,'["okaforamara_4102_880031_basics-1.py","okaforamara_4102_880032_scan (2).pdf"]','5ccb2995740d875c',0,'[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
INSERT INTO "attempts" VALUES('canvas:4177','00000000000000880112','',1,'["lindqvistbo_LATE_4177_880112_hw.zip"]','3911e89e3c14bf12',0,'[]','[]','[]','{"files":"landlock","system_calls":"seccomp","scratch":"tmpfs"}');
CREATE TABLE hand_ins (
    key TEXT PRIMARY KEY, platform TEXT NOT NULL, id TEXT NOT NULL, owners TEXT NOT NULL,
    former_key TEXT NOT NULL DEFAULT '', pin TEXT NOT NULL DEFAULT 'null'
);
INSERT INTO "hand_ins" VALUES('canvas:4102','canvas','4102','[{"id":"4102","name":"okaforamara"}]','','null');
INSERT INTO "hand_ins" VALUES('canvas:4177','canvas','4177','[{"id":"4177","name":"lindqvistbo"}]','','{"source":"times.csv","time":"2026-03-04 09:00:00-05:00","digest":"3911e89e3c14bf12"}');
CREATE TABLE history (
    time TEXT NOT NULL, student TEXT NOT NULL, item TEXT NOT NULL, old REAL, new REAL, cause TEXT NOT NULL
);
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','aokafor','double',NULL,2.0,'full credit: A typo in the statement');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','aokafor','automatic score',NULL,6.0,'first graded');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','blindq','double',NULL,2.0,'full credit: A typo in the statement');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','blindq','automatic score',NULL,4.5,'first graded');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','aokafor','total (written)',NULL,1.5,'marked by tam');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','aokafor','curve (written)',NULL,2.0,'marked by tam');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','aokafor','final score',NULL,9.5,'marked by tam');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','blindq','total (written)',NULL,1.0,'marked by tam');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','blindq','curve (written)',NULL,0.5,'marked by tam');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','blindq','late penalty',NULL,0.6,'Due Tue 2026-03-03 23:59 EST. Handed in Wed 2026-03-04 09:00 EST: 1 day late. 1 day at 10%: 10% comes off the score.');
INSERT INTO "history" VALUES('2027-01-06T06:50:03+00:00','blindq','final score',NULL,5.4,'marked by tam; late penalty');
CREATE TABLE inputs (role TEXT PRIMARY KEY, name TEXT NOT NULL, content BLOB NOT NULL);
INSERT INTO "inputs" VALUES('roster','roster.csv',X'53747564656E742C49442C53495320557365722049442C534953204C6F67696E2049442C53656374696F6E2C5175697A202837303031292C426173696373202837333130292C43757272656E742053636F72650A2C2C2C2C2C2C4D616E75616C20506F7374696E672C0A20202020506F696E747320506F737369626C652C2C2C2C2C31302E30302C392E35302C2872656164206F6E6C79290A224F6B61666F722C20416D617261222C343130322C303130303230302C616F6B61666F722C566973696F6E20412C382E30302C2C38302E30300A224C696E6471766973742C20426F222C343137372C3130303330302C626C696E64712C566973696F6E20412C372E30302C2C37302E30300A225175697370652C20496EC3A973222C343331352C3130303430302C697175697370652C566973696F6E20422C362E30302C352E30302C36302E30300A2253747564656E742C2054657374222C343939392C2C3066336139632C566973696F6E20412C2C2C0A');
INSERT INTO "inputs" VALUES('policy.toml','../policy.toml',X'74696D655F7A6F6E65203D2022416D65726963612F4E65775F596F726B220A5B6C6174655D0A70657263656E74203D2031300A5B61737369676E6D656E74732E6261736963735D0A647565203D2022323032362D30332D30332032333A3539220A66756C6C5F6372656469742E646F75626C65203D202241207479706F20696E207468652073746174656D656E74220A');
INSERT INTO "inputs" VALUES('term-wide extensions','term-wide extensions.csv',X'73747564656E742C61737369676E6D656E742C646179730A616F6B61666F722C616C6C2C310A');
INSERT INTO "inputs" VALUES('term-wide times','term-wide times.csv',X'73747564656E742C61737369676E6D656E742C7375626D69747465640A626C696E64712C6261736963732C323032362D30332D30342030393A30300A');
INSERT INTO "inputs" VALUES('column','7310',X'');
CREATE TABLE marks (
    hand_in TEXT NOT NULL, question TEXT NOT NULL, points REAL NOT NULL, comment TEXT NOT NULL,
    marker TEXT NOT NULL, digest TEXT NOT NULL, marked_at TEXT NOT NULL, PRIMARY KEY (hand_in, question)
);
INSERT INTO "marks" VALUES('canvas:4102','total',1.5,'','tam','5ccb2995740d875c','2027-01-06T06:50:03+00:00');
INSERT INTO "marks" VALUES('canvas:4102','curve',2.0,'','tam','5ccb2995740d875c','2027-01-06T06:50:03+00:00');
INSERT INTO "marks" VALUES('canvas:4177','total',1.0,'','tam','3911e89e3c14bf12','2027-01-06T06:50:03+00:00');
INSERT INTO "marks" VALUES('canvas:4177','curve',0.5,'Label the axes.','tam','3911e89e3c14bf12','2027-01-06T06:50:03+00:00');
CREATE TABLE problems (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, max_score REAL NOT NULL, version TEXT NOT NULL,
    extra INTEGER NOT NULL, position INTEGER NOT NULL
);
INSERT INTO "problems" VALUES('double','Double',2.0,'9db7bccf5ff5a0af641ed97d',0,0);
INSERT INTO "problems" VALUES('total','Total',3.0,'2a76f6da239d9bb0d0500c6b',0,1);
INSERT INTO "problems" VALUES('extremes','Extremes',1.0,'57328461ef2803110b458acd',0,2);
CREATE TABLE published (student TEXT PRIMARY KEY, scores TEXT NOT NULL);
INSERT INTO "published" VALUES('iquispe','{"state":"no submission","scores":{},"digest":"","hand_in":""}');
INSERT INTO "published" VALUES('aokafor','{"state":"graded","scores":{"automatic score":[6.0,""],"double":[2.0,"full credit: A typo in the statement"],"total":[3.0,""],"extremes":[1.0,""],"total (written)":[1.5,"marked by tam"],"curve (written)":[2.0,"marked by tam"],"late penalty":[0.0,"Due Wed 2026-03-04 23:59 EST, with an extension. Handed in on time."],"final score":[9.5,""]},"digest":"5ccb2995740d875c","hand_in":"canvas:4102"}');
INSERT INTO "published" VALUES('blindq','{"state":"graded","scores":{"automatic score":[4.5,""],"double":[2.0,"full credit: A typo in the statement"],"total":[1.5,""],"extremes":[1.0,""],"total (written)":[1.0,"marked by tam"],"curve (written)":[0.5,"marked by tam"],"late penalty":[0.6,"Due Tue 2026-03-03 23:59 EST. Handed in Wed 2026-03-04 09:00 EST: 1 day late. 1 day at 10%: 10% comes off the score."],"final score":[5.4,""]},"digest":"3911e89e3c14bf12","hand_in":"canvas:4177"}');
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
    evidence TEXT NOT NULL, PRIMARY KEY (hand_in, label, problem)
);
INSERT INTO "scores" VALUES('canvas:4102','00000000000000880032','double','passed',2.0,2.0,'All cases pass.','','5ccb2995740d875c','9db7bccf5ff5a0af641ed97d','cf2591e849810aea3999b4a8','2027-01-06T06:50:03+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}]}','{"definitions":[{"function":"double","place":"basics-1.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[]}');
INSERT INTO "scores" VALUES('canvas:4102','00000000000000880032','total','passed',3.0,3.0,'All cases pass.','','5ccb2995740d875c','2a76f6da239d9bb0d0500c6b','37fe8b0a85c8c68f08c59289','2027-01-06T06:50:03+00:00','{"id":"total","title":"Total","status":"passed","score":3.0,"max_score":3.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"passed","score":1.5,"max_score":1.5}]}','{"definitions":[{"function":"total","place":"basics-1.py, line 3","source":"def total(x):\n    return sum(x)"}],"failures":[]}');
INSERT INTO "scores" VALUES('canvas:4102','00000000000000880032','extremes','passed',1.0,1.0,'All cases pass.','','5ccb2995740d875c','57328461ef2803110b458acd','a6b6ebbe2490d2fc9cab1dfe','2027-01-06T06:50:03+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}]}','{"definitions":[{"function":"extremes","place":"basics-1.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[]}');
INSERT INTO "scores" VALUES('canvas:4177','00000000000000880112','double','passed',2.0,2.0,'All cases pass.','','3911e89e3c14bf12','9db7bccf5ff5a0af641ed97d','cf2591e849810aea3999b4a8','2027-01-06T06:50:03+00:00','{"id":"double","title":"Double","status":"passed","score":2.0,"max_score":2.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":1.0,"max_score":1.0},{"title":"negative","status":"passed","score":1.0,"max_score":1.0}]}','{"definitions":[{"function":"double","place":"hw/basics.py, line 1","source":"def double(x):\n    return 2 * x"}],"failures":[]}');
INSERT INTO "scores" VALUES('canvas:4177','00000000000000880112','total','failed',1.5,3.0,'You drop the signs.','total, hidden case 2 (“negative”): The result is 16.871762, but should be -16.871762.','3911e89e3c14bf12','2a76f6da239d9bb0d0500c6b','37fe8b0a85c8c68f08c59289','2027-01-06T06:50:03+00:00','{"id":"total","title":"Total","status":"failed","score":1.5,"max_score":3.0,"feedback":"You drop the signs.","parts":[{"title":"positive","status":"passed","score":1.5,"max_score":1.5},{"title":"negative","status":"failed","score":0.0,"max_score":1.5}],"hint":"Add.","example":{"function":"total","part":"negative","message":"The result is 15.865457, but should be -15.865457.","arguments":[{"name":"x","text":"[-2.339145, -7.612333, -5.913979]"}],"results":[{"name":"Yours","text":"15.86545677"},{"name":"Expected","text":"-15.86545677"}],"reproduce":"grader run total 2"}}','{"definitions":[{"function":"total","place":"hw/basics.py, line 3","source":"def total(x):\n    return abs(x).sum()"}],"failures":[{"function":"total","part":"hidden case 2 (“negative”)","message":"The result is 16.871762, but should be -16.871762.","arguments":[{"name":"x","text":"[-2.475089, -8.857956, -5.538718]"}],"results":[{"name":"Returned","text":"16.87176227"},{"name":"Expected","text":"-16.87176227"}]}]}');
INSERT INTO "scores" VALUES('canvas:4177','00000000000000880112','extremes','passed',1.0,1.0,'All cases pass.','','3911e89e3c14bf12','57328461ef2803110b458acd','a6b6ebbe2490d2fc9cab1dfe','2027-01-06T06:50:03+00:00','{"id":"extremes","title":"Extremes","status":"passed","score":1.0,"max_score":1.0,"feedback":"All cases pass.","parts":[{"title":"positive","status":"passed","score":0.5,"max_score":0.5},{"title":"negative","status":"passed","score":0.5,"max_score":0.5}]}','{"definitions":[{"function":"extremes","place":"hw/basics.py, line 5","source":"def extremes(x):\n    return min(x), max(x)"}],"failures":[]}');
CREATE INDEX history_by_student ON history (student)
;
COMMIT;
