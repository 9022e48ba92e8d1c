/* The formats, and the folder of --report-dir. A file gets its name only when it is whole. */
#include "documents.h"

#include <dirent.h>
#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

/* Nothing else in the archive is ever removed. */
#define ARCHIVED_STEM                                                                              \
    "report-[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T[0-9][0-9][0-9][0-9][0-9][0-9]Z-[0-9]*"

static const struct format formats[] = {
    {"json", "json", format_json},
    {"html", "html", format_html},
    {"csv", "csv", format_csv},
    {"markdown", "md", format_markdown},
    {"prometheus", "prom", format_prometheus},
    {0},
};

const struct format *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (text_equal(name, format->name))
            return format;
    return NULL;
}

enum { NO_ROOM = -2 };

static int put_in_place(FILE *file, const char *draft, const char *path, struct error *err)
{
    if (file && fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0 &&
        rename(draft, path) == 0)
        return 0;
    int problem = errno;
    error_write(err, "writing %s: %s", path, strerror(problem));
    unlink(draft);
    return problem == ENOSPC || problem == EDQUOT ? NO_ROOM : -1;
}

static int save_format(const char *folder, const char *stem, const struct format *format,
                       const struct result *result, struct error *err)
{
    scoped_text *draft = text_format("%s/.draft", folder);
    scoped_text *archived = text_format("%s/archive/%s.%s", folder, stem, format->extension);
    scoped_text *latest = text_format("%s/latest.%s", folder, format->extension);
    scoped_file *first = fopen(draft, "w+e");
    if (first)
        format->write(first, result);
    int outcome = db_check(result->db, err) < 0 ? -1 : put_in_place(first, draft, archived, err);
    if (outcome < 0)
        return outcome;
    scoped_file *second = fopen(draft, "we");
    if (second && fseek(first, 0, SEEK_SET) == 0)
        file_copy(first, second, SIZE_MAX);
    return put_in_place(second, draft, latest, err);
}

static int is_archived(const struct dirent *entry)
{
    for (const struct format *format = formats; format->name; format++) {
        scoped_text *pattern = text_format(ARCHIVED_STEM ".%s", format->extension);
        if (glob_matches(pattern, entry->d_name))
            return 1;
    }
    return 0;
}

static int by_time_and_snapshot(const struct dirent **first, const struct dirent **second)
{
    const char *a = (*first)->d_name;
    const char *b = (*second)->d_name;
    int order = strncmp(a, b, (size_t)(strchr(a, 'Z') - a));
    order = order ? order : (int)strcspn(a, ".") - (int)strcspn(b, ".");
    return order ? order : strcmp(a, b);
}

int64_t folder_prune(const char *folder, int64_t keep)
{
    scoped_text *archive = text_format("%s/archive", folder);
    struct dirent **entries = NULL;
    int count = scandir(archive, &entries, is_archived, by_time_and_snapshot);
    out_of_memory_if(count < 0 && errno == ENOMEM);
    int64_t reports = 0;
    for (int i = count - 1; i >= 0; i--) {
        const char *name = entries[i]->d_name;
        reports +=
            i == count - 1 || strncmp(name, entries[i + 1]->d_name, strcspn(name, ".") + 1) != 0;
        scoped_text *path = text_format("%s/%s", archive, name);
        if (reports > keep)
            unlink(path);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return reports > keep ? reports - keep : 0;
}

int folder_save(const char *folder, int64_t keep, const struct result *result, struct error *err)
{
    scoped_text *archive = text_format("%s/archive/", folder);
    scoped_text *lock_path = text_format("%s.lock", archive);
    if (file_make_folder_for(lock_path, 0777, err) < 0)
        return -1;
    /* One run at a time uses the draft, so a killed run leaves no more than that one file. */
    scoped_file *lock = fopen(lock_path, "ae");
    if (!lock || flock(fileno(lock), LOCK_EX) < 0)
        return error_set(err, "writing in %s: %s", archive, strerror(errno));

    scoped_text *undashed = text_replace(time_format(result->snapshot.taken_at).text, "-", "");
    scoped_text *time = text_replace(undashed, ":", "");
    scoped_text *stem = text_format("report-%s-%lld", time, (long long)result->snapshot.id);
    int outcome = 0;
    for (const struct format *format = formats; format->name && outcome == 0; format++) {
        outcome = save_format(folder, stem, format, result, err);
        if (outcome == NO_ROOM && folder_prune(folder, 1) > 0) {
            log_message("%s is full, so its older reports were removed", folder);
            outcome = save_format(folder, stem, format, result, err);
        }
    }
    folder_prune(folder, keep);
    if (outcome == NO_ROOM)
        error_prepend(err, "enlarge the disk, or lower history.maxSize if the database is on it");
    return outcome < 0 ? -1 : 0;
}

static FILE *open_latest(const char *folder, const struct format *format, struct error *err)
{
    scoped_text *path = text_format("%s/latest.%s", folder, format->extension);
    FILE *file = fopen(path, "re");
    if (!file)
        error_write(err, "%s: %s%s", path, strerror(errno),
                    errno == ENOENT ? "; no run with --report-dir has ended yet" : "");
    return file;
}

int folder_print_latest(const char *folder, const struct format *format, bool *complete,
                        struct error *err)
{
    scoped_file *file = open_latest(folder, format, err);
    scoped_file *json = file ? open_latest(folder, format_find("json"), err) : NULL;
    if (!json)
        return -1;
    scoped_json *snapshot = json_read_snapshot(json);
    if (!snapshot)
        return error_set(err, "%s/latest.json is no report of stranded", folder);
    *complete = field_true(snapshot, "complete");
    file_copy(file, stdout, SIZE_MAX);
    return ferror(file) ? error_set(err, "reading in %s: %s", folder, strerror(errno)) : 0;
}
