-- name: scan_remember_size
INSERT INTO set_size VALUES ($source, :uid, :ordinal, 0);
