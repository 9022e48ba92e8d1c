/* What a run does when the disk of its database is full. */
#include "cli.h"

#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

static uint64_t room_in(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

enum { ATTEMPT_LIMIT = 4 };

static bool on_one_disk(const char *left, const char *right)
{
    struct stat one;
    struct stat other;
    return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev;
}

bool room_make(const struct invocation *call, int attempt, struct error *err)
{
    scoped_text *path = text_format("%s", call->db_path);
    const char *folder = dirname(path);
    /* SQLite does not say which of its files it was. */
    if (room_in(folder) > room_in(text_or(getenv("TMPDIR"), "/tmp")))
        return false;
    /* Reports can be made again from snapshots, so they go first. */
    const char *reports = call->options->report_dir;
    long long gone =
        attempt == 0 && reports && on_one_disk(reports, folder) ? folder_prune(reports, 0) : 0;
    const char *what = gone ? "archived report" : "old scan";
    gone = gone || attempt == ATTEMPT_LIMIT ? gone : history_make_room(call->db_path);
    if (gone)
        log_message("the disk of %s is full, so %lld %s%s had to be removed", call->db_path, gone,
                    what, text_plural(gone));
    else
        error_write(
            err,
            "database %s: the disk is full, and pruning cannot free enough; enlarge it, or remove "
            "other files from it. Do not delete the database: it has the grace periods and notices",
            call->db_path);
    return gone;
}
