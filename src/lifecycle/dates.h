/* What the table of moves shares with the stage and the dates. */
#pragma once

#include "lifecycle.h"

/* Another claim has the volume of the one in its record. */
bool is_taken(const struct volume *volume);
bool is_running(const struct volume *volume); /* its quarantine */
const char *switch_words(struct pool *pool, const struct volume *volume);
bool owes_mail(const struct volume *volume);
bool is_too_large(const struct volume *volume);
bool needs_notice(const struct volume *volume);
bool needs_archive(const struct volume *volume);

/* A notice that was not given would begin now. */
int64_t grace_end(const struct volume *volume);
int64_t notice_end(const struct volume *volume);

/* The date of a warning that another database may have given, or 0. */
int64_t foreign_warning(const struct volume *volume);
int64_t snapshot_life(const struct volume *volume);
