/* Where a cluster's database lives when no --db is given. */
#include "history.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

static char *as_file_name(const char *text, int limit)
{
    char *name = text_format("%.*s", limit, text);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '.' && *at != '-')
            *at = '_';
    return name;
}

static char *newest_file(const char *folder, const char *prefix)
{
    char *newest = NULL;
    time_t newest_time = 0;
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat status;
        if (!text_starts_with(entry->d_name, prefix) || !text_ends_with(entry->d_name, ".db") ||
            fstatat(dirfd(listing), entry->d_name, &status, 0) < 0)
            continue;
        if (status.st_mtime >= newest_time) {
            free(newest);
            newest = text_format("%s/%s", folder, entry->d_name);
            newest_time = status.st_mtime;
        }
    }
    if (listing)
        closedir(listing);
    return newest;
}

/*
 * The name has the server, so that `report` finds it with no request, and the uid, so that a
 * cluster made again at the same address starts afresh.
 */
char *history_default_path(const char *address, const char *uid, struct error *err)
{
    const char *state_home = getenv("XDG_STATE_HOME");
    if (text_is_empty(state_home) && text_is_empty(getenv("HOME"))) {
        error_write(err, "neither XDG_STATE_HOME nor HOME is set; name a database with --db");
        return NULL;
    }
    scoped_text *folder = text_is_empty(state_home)
                              ? text_format("%s/.local/state/stranded", getenv("HOME"))
                              : text_format("%s/stranded", state_home);
    scoped_text *server = as_file_name(address + strcspn(address, "/") + strlen("//"), 180);
    scoped_text *suffix = as_file_name(text_or(uid, "unknown"), 36);
    scoped_text *prefix = text_format("%s@", server);
    char *existing = uid ? NULL : newest_file(folder, prefix);
    return existing ? existing : text_format("%s/%s%s.db", folder, prefix, suffix);
}
