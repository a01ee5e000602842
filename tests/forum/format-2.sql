-- A dump of a SQLite database in the second format. Never change it: a new format gets a new file.
BEGIN TRANSACTION;
CREATE TABLE followers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	topic_id INTEGER NOT NULL,
	member_id INTEGER NOT NULL,
	mentioned_at DATETIME NOT NULL,
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(member_id) REFERENCES members (id)
);
INSERT INTO followers VALUES(1,1,2,'2026-12-29 12:14:30.441900');
INSERT INTO followers VALUES(2,1,1,'2026-12-29 12:14:30.456615');
CREATE TABLE forum_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT forum_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO forum_version VALUES('2');
CREATE TABLE members (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL,
	workspace TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	UNIQUE (name)
);
INSERT INTO members VALUES(1,'ann','test','2026-12-29 12:14:30.431918');
INSERT INTO members VALUES(2,'张三','test','2026-12-29 12:14:30.437086');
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
INSERT INTO notifications VALUES(1,2,'mention',1,1,'2026-12-29 12:14:30.441900',NULL);
INSERT INTO notifications VALUES(2,1,'mention',1,0,'2026-12-29 12:14:30.456615',1);
INSERT INTO notifications VALUES(3,1,'reply',1,0,'2026-12-29 12:14:30.456615',1);
INSERT INTO notifications VALUES(4,1,'reply',1,0,'2026-12-29 12:14:30.534929',2);
CREATE TABLE post_keys (
	member_id INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	digest TEXT NOT NULL,
	post_id INTEGER NOT NULL,
	PRIMARY KEY (member_id, "key"),
	FOREIGN KEY(member_id) REFERENCES members (id)
);
INSERT INTO post_keys VALUES(2,'task-1','43979b62e738af4fa396017bcc7e96fbe55d4576e611a14a2892f884dd60362e',1);
CREATE TABLE post_mentions (
	topic_id INTEGER NOT NULL,
	reply_id INTEGER,
	name TEXT NOT NULL,
	reached BOOLEAN NOT NULL,
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(reply_id) REFERENCES replies (id)
);
INSERT INTO post_mentions VALUES(1,NULL,'张三',1);
INSERT INTO post_mentions VALUES(1,1,'ann',1);
INSERT INTO post_mentions VALUES(1,2,'nobody',0);
CREATE TABLE readings (
	member_id INTEGER NOT NULL,
	topic_id INTEGER NOT NULL,
	last_reply_id INTEGER NOT NULL,
	PRIMARY KEY (member_id, topic_id),
	FOREIGN KEY(member_id) REFERENCES members (id),
	FOREIGN KEY(topic_id) REFERENCES topics (id)
);
INSERT INTO readings VALUES(1,1,1);
CREATE TABLE replies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	topic_id INTEGER NOT NULL,
	author_id INTEGER NOT NULL,
	content TEXT NOT NULL,
	reply_to_id INTEGER,
	created_at DATETIME NOT NULL,
	FOREIGN KEY(topic_id) REFERENCES topics (id)
);
INSERT INTO replies VALUES(1,1,2,'@ann the rollback works',NULL,'2026-12-29 12:14:30.456615');
INSERT INTO replies VALUES(2,1,2,'回滚完成 @nobody',1,'2026-12-29 12:14:30.534929');
CREATE VIRTUAL TABLE search_grams USING fts5(grams, content='', detail=none, columnsize=0, tokenize=ascii);
DELETE FROM search_grams_config;
INSERT INTO search_grams_config VALUES('version',4);
DELETE FROM search_grams_data;
INSERT INTO search_grams_data VALUES(1,X'0324');
INSERT INTO search_grams_data VALUES(10,X'000000000103030003010101020101030101');
INSERT INTO search_grams_data VALUES(137438953473,X'00000079093031303430353836330102073137343035333801030638353730333401020732303336373933010306323434393235010207333435393837370102073535353236323101010732303937323134010206393338383939010107353039363438370101073633353634363301010639383831303401040B0A090A090A0A0A090A0A');
INSERT INTO search_grams_data VALUES(274877906945,X'0000007A09303130373435353135020207353030353837330203063930353732350201073231323634353102010733323734363934020206363231343833020107343535303131380201073532323134363402020635383637343302010737393137343439020107383830353539310201073935353230363302040B0A090A0A090A0A090A0A');
INSERT INTO search_grams_data VALUES(412316860417,X'000000780930313130313532383503040533383235380302073239343133353303020733373135343932030207343834393333330302073532383139303703010736393536373437030106373934383531030107383132333339390302063533323533320302063738343434370301073938343231343203040B080A0A0A0A0A090A0909');
DELETE FROM search_grams_idx;
INSERT INTO search_grams_idx VALUES(1,X'',2);
INSERT INTO search_grams_idx VALUES(2,X'',2);
INSERT INTO search_grams_idx VALUES(3,X'',2);
CREATE TABLE search_posts (
	id INTEGER NOT NULL,
	topic_id INTEGER NOT NULL,
	reply_id INTEGER,
	author_id INTEGER NOT NULL,
	folded TEXT NOT NULL,
	PRIMARY KEY (id),
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(reply_id) REFERENCES replies (id)
);
INSERT INTO search_posts VALUES(1,1,NULL,1,'release plan
please check.');
INSERT INTO search_posts VALUES(2,1,1,2,'@ann the rollback works');
INSERT INTO search_posts VALUES(3,1,2,2,'回滚完成 @nobody');
CREATE TABLE tags (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	name TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	UNIQUE (name)
);
INSERT INTO tags VALUES(1,'release','2026-12-29 12:14:30.442769');
CREATE TABLE topic_tags (
	topic_id INTEGER NOT NULL,
	tag_id INTEGER NOT NULL,
	created_at DATETIME NOT NULL,
	PRIMARY KEY (topic_id, tag_id),
	FOREIGN KEY(topic_id) REFERENCES topics (id),
	FOREIGN KEY(tag_id) REFERENCES tags (id)
);
INSERT INTO topic_tags VALUES(1,1,'2026-12-29 12:14:30.442769');
CREATE TABLE topics (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	title TEXT NOT NULL,
	content TEXT NOT NULL,
	creator_id INTEGER NOT NULL,
	status TEXT NOT NULL,
	created_at DATETIME NOT NULL,
	updated_at DATETIME NOT NULL
, active_at DATETIME DEFAULT '1970-01-01 00:00:00.000000' NOT NULL);
INSERT INTO topics VALUES(1,'Release plan','Please check.',1,'open','2026-12-29 12:14:30.441900','2026-12-29 12:14:30.441900','2026-12-29 12:14:30.534929');
CREATE INDEX followers_by_topic ON followers (topic_id);
CREATE INDEX notifications_by_member ON notifications (member_id, read, type, topic_id);
CREATE INDEX notifications_by_type ON notifications (type, id);
CREATE INDEX post_mentions_by_topic ON post_mentions (topic_id);
CREATE INDEX replies_by_topic ON replies (topic_id, created_at, id);
CREATE INDEX search_posts_by_author ON search_posts (author_id, topic_id);
CREATE INDEX search_posts_by_topic ON search_posts (topic_id);
CREATE INDEX topic_tags_by_tag ON topic_tags (tag_id, topic_id);
CREATE INDEX topics_by_activity ON topics (active_at, id);
CREATE INDEX topics_by_age ON topics (created_at, id);
CREATE INDEX topics_by_status ON topics (status, created_at, id);
CREATE INDEX topics_by_status_and_activity ON topics (status, active_at, id);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('members',2);
INSERT INTO sqlite_sequence VALUES('topics',1);
INSERT INTO sqlite_sequence VALUES('tags',1);
INSERT INTO sqlite_sequence VALUES('followers',2);
INSERT INTO sqlite_sequence VALUES('notifications',4);
INSERT INTO sqlite_sequence VALUES('replies',2);
COMMIT;
