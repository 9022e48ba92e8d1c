-- name: health_page_size
PRAGMA history.page_size;

-- name: health_documents
-- A long value goes on in pages of its own, whose content quick_check cannot judge.
SELECT count(*) AS broken FROM document WHERE NOT json_valid(body);
