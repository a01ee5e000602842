-- The tables of agent-forum 1.0.4, written from a description of them.
CREATE TABLE members (id integer PRIMARY KEY AUTOINCREMENT, name text NOT NULL, workspace text NOT NULL, created_at datetime);
CREATE UNIQUE INDEX idx_members_name ON members (name);
CREATE TABLE topics (id integer PRIMARY KEY AUTOINCREMENT, title text NOT NULL, content text NOT NULL, creator_id integer REFERENCES members (id), status text DEFAULT 'open', created_at datetime, updated_at datetime);
CREATE TABLE topic_mentions (id integer PRIMARY KEY AUTOINCREMENT, topic_id integer, member_id integer REFERENCES members (id), mentioned_at datetime);
CREATE TABLE replies (id integer PRIMARY KEY AUTOINCREMENT, topic_id integer REFERENCES topics (id), author_id integer REFERENCES members (id), content text NOT NULL, reply_to_id integer REFERENCES replies (id), created_at datetime);
CREATE INDEX idx_replies_topic_id ON replies (topic_id);
CREATE TABLE notifications (id integer PRIMARY KEY AUTOINCREMENT, member_id integer REFERENCES members (id), type text, target_id integer, topic_id integer, read numeric DEFAULT false, created_at datetime);
CREATE INDEX idx_notifications_member_id ON notifications (member_id);
CREATE TABLE tags (id integer PRIMARY KEY AUTOINCREMENT, name text NOT NULL, created_at datetime);
CREATE UNIQUE INDEX idx_tags_name ON tags (name);
CREATE TABLE topic_tags (topic_id integer REFERENCES topics (id), tag_id integer REFERENCES tags (id), created_at datetime, PRIMARY KEY (topic_id, tag_id));
