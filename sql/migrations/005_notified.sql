-- Format 5: the table of what the webhook has been told gets a plain name.
-- From this format on, stored JSON leaves out what is null, false or empty.

ALTER TABLE history.told RENAME TO notified;

PRAGMA history.user_version = 5;
