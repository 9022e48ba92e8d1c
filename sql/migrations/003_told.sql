-- Format 3: what the webhook has been told.

CREATE TABLE history.told (
    source TEXT NOT NULL,
    topic TEXT NOT NULL, -- a finding, an action or an incomplete scan; see notify.sql
    PRIMARY KEY (source, topic)
) WITHOUT ROWID;

PRAGMA history.user_version = 3;
