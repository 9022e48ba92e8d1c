/*
 * The pod's side of cronjob/ask. A log mixes both streams and is rotated at 10 MiB, so the output
 * follows the messages, under a line that gives its size, and further pods print the rest.
 */
#include "cli.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

#define ANSWER_FILE "/data/answer"
#define INPUT_FILES "/input/*"

enum { PART_BYTES = 4 << 20 };

static int join_input(struct error *err)
{
    glob_t pieces = {0};
    scoped_file *joined = glob(INPUT_FILES, 0, NULL, &pieces) == 0 ? spool_open(err) : NULL;
    bool whole = joined || pieces.gl_pathc == 0;
    for (size_t i = 0; joined && i < pieces.gl_pathc; i++) {
        scoped_file *piece = fopen(pieces.gl_pathv[i], "r");
        whole = whole && piece && file_copy(piece, joined, SIZE_MAX);
    }
    globfree(&pieces);
    if (!whole ||
        (joined && (spool_rewind(joined, err) < 0 || dup2(fileno(joined), STDIN_FILENO) < 0)))
        return error_set(err, "reading " INPUT_FILES ": %s", strerror(errno));
    return 0;
}

/* containerd drops a CR that ends a line. No output has this other control character. */
static void print_part(FILE *answer)
{
    scoped_text *part = allocated(malloc(PART_BYTES));
    size_t length = fread(part, 1, PART_BYTES, answer);
    for (size_t i = 0; i < length; i++)
        if (part[i] == '\r')
            part[i] = '\036';
    fwrite(part, 1, length, stderr);
}

static int print_later_part(const char *id, long offset, struct error *err)
{
    char header[256] = "";
    scoped_file *saved = fopen(ANSWER_FILE, "r");
    if (!saved || !fgets(header, sizeof header, saved) || !strstr(header, id) ||
        fseek(saved, offset, SEEK_CUR) < 0)
        return error_set(err, "another question has replaced this answer; ask again");
    fputs(header, stderr);
    print_part(saved);
    if (getc(saved) == EOF)
        unlink(ANSWER_FILE);
    return 0;
}

int ask_begin(struct ask *ask, struct error *err)
{
    *ask = (struct ask){.id = getenv("STRANDED_ASK")};
    const char *offset = getenv("STRANDED_ASK_OFFSET");
    if (!ask->id)
        return 0;
    if (offset && *offset)
        return print_later_part(ask->id, strtol(offset, NULL, 10), err) < 0 ? -1 : 1;
    if (join_input(err) < 0 || !(ask->output = spool_open(err)))
        return -1;
    return dup2(fileno(ask->output), STDOUT_FILENO) < 0 ? error_set(err, "%s", strerror(errno)) : 0;
}

int ask_end(struct ask *ask, bool failed, struct error *err)
{
    scoped_file *output = ask->output;
    if (!output)
        return 0;
    fseek(output, 0, SEEK_END);
    long size = ftell(output);
    scoped_text *header = text_format("stranded-answer %s %ld\n", ask->id, size);
    if (!failed && size > PART_BYTES) {
        scoped_file *saved = fopen(ANSWER_FILE, "w");
        rewind(output);
        if (!saved || fputs(header, saved) < 0 || !file_copy(output, saved, SIZE_MAX) ||
            fflush(saved) != 0)
            return error_set(err,
                             "the command has run, but its answer is too large for one log, and "
                             "cannot be saved: %s",
                             strerror(errno));
    }
    fputs(failed ? "" : header, stderr);
    rewind(output);
    if (failed)
        file_copy(output, stderr, PART_BYTES);
    else
        print_part(output);
    if (failed && size > PART_BYTES)
        log_message("the output above is cut off; ask history lists what was done");
    return 0;
}
