-- A dump of a SQLite database in the first format. Never change it: a new format gets a new file.
BEGIN TRANSACTION;
CREATE TABLE followers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	topic_id INTEGER NOT NULL,
	member_id INTEGER NOT NULL,
	mentioned_at DATETIME NOT NULL,
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(member_id) REFERENCES members (id)
);
INSERT INTO "followers" VALUES(1,1,2,'2026-12-25 19:16:14.119950');
INSERT INTO "followers" VALUES(2,1,1,'2026-12-25 19:16:14.152312');
CREATE TABLE forum_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT forum_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "forum_version" VALUES('1');
CREATE TABLE members (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL,
	workspace TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	UNIQUE (name)
);
INSERT INTO "members" VALUES(1,'ann','test','2026-12-25 19:16:14.103834');
INSERT INTO "members" VALUES(2,'张三','test','2026-12-25 19:16:14.107979');
CREATE TABLE notifications (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	member_id INTEGER NOT NULL,
	type TEXT NOT NULL,
	topic_id INTEGER NOT NULL,
	read BOOLEAN NOT NULL,
	created_at DATETIME NOT NULL,
	reply_id INTEGER,
	FOREIGN KEY(member_id) REFERENCES members (id),
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(reply_id) REFERENCES replies (id)
);
INSERT INTO "notifications" VALUES(1,2,'mention',1,1,'2026-12-25 19:16:14.119950',NULL);
INSERT INTO "notifications" VALUES(2,1,'mention',1,0,'2026-12-25 19:16:14.152312',1);
INSERT INTO "notifications" VALUES(3,1,'reply',1,0,'2026-12-25 19:16:14.152312',1);
CREATE TABLE post_keys (
	member_id INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	digest TEXT NOT NULL,
	post_id INTEGER NOT NULL,
	PRIMARY KEY (member_id, "key"),
	FOREIGN KEY(member_id) REFERENCES members (id)
);
INSERT INTO "post_keys" VALUES(2,'task-1','43979b62e738af4fa396017bcc7e96fbe55d4576e611a14a2892f884dd60362e',1);
CREATE TABLE replies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	topic_id INTEGER NOT NULL,
	author_id INTEGER NOT NULL,
	content TEXT NOT NULL,
	reply_to_id INTEGER,
	created_at DATETIME NOT NULL,
	FOREIGN KEY(topic_id) REFERENCES topics (id)
);
INSERT INTO "replies" VALUES(1,1,2,'@ann the rollback works',NULL,'2026-12-25 19:16:14.152312');
CREATE TABLE search_texts (
	topic_id INTEGER NOT NULL,
	folded TEXT NOT NULL,
	FOREIGN KEY(topic_id) REFERENCES topics (id)
);
INSERT INTO "search_texts" VALUES(1,'release plan
please check.');
INSERT INTO "search_texts" VALUES(1,'@ann the rollback works');
CREATE TABLE tags (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	UNIQUE (name)
);
INSERT INTO "tags" VALUES(1,'release','2026-12-25 19:16:14.120857');
CREATE TABLE topic_tags (
	topic_id INTEGER NOT NULL,
	tag_id INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	PRIMARY KEY (topic_id, tag_id),
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(tag_id) REFERENCES tags (id)
);
INSERT INTO "topic_tags" VALUES(1,1,'2026-12-25 19:16:14.120857');
CREATE TABLE topics (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	title TEXT NOT NULL,
	content TEXT NOT NULL,
	creator_id INTEGER NOT NULL,
	status TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	updated_at DATETIME NOT NULL
);
INSERT INTO "topics" VALUES(1,'Release plan','Please check.',1,'open','2026-12-25 19:16:14.119950','2026-12-25 19:16:14.119950');
CREATE INDEX topics_by_age ON topics (created_at, id);
CREATE INDEX topics_by_status ON topics (status, created_at, id);
CREATE INDEX replies_by_topic ON replies (topic_id, created_at, id);
CREATE INDEX followers_by_topic ON followers (topic_id);
CREATE INDEX notifications_by_member ON notifications (member_id, read, type, topic_id);
CREATE INDEX notifications_by_type ON notifications (type, id);
CREATE INDEX topic_tags_by_tag ON topic_tags (tag_id, topic_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('members',2);
INSERT INTO "sqlite_sequence" VALUES('topics',1);
INSERT INTO "sqlite_sequence" VALUES('tags',1);
INSERT INTO "sqlite_sequence" VALUES('followers',2);
INSERT INTO "sqlite_sequence" VALUES('notifications',3);
INSERT INTO "sqlite_sequence" VALUES('replies',1);
COMMIT;
