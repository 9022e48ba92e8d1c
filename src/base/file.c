#include "base.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALL_FILE_LIMIT_BYTES = 1 << 20, TEXT_FILE_LIMIT_BYTES = 64 << 20 };

char *file_read_small(const char *path, struct error *err)
{
    scoped_file *file = fopen(path, "re");
    scoped_text *content = allocated(malloc(SMALL_FILE_LIMIT_BYTES + 1));
    size_t length = file ? fread(content, 1, SMALL_FILE_LIMIT_BYTES + 1, file) : 0;
    if (!file || ferror(file)) {
        error_write(err, "%s: %s", path, strerror(errno));
        return NULL;
    }
    if (length > SMALL_FILE_LIMIT_BYTES) {
        error_write(err, "%s is larger than the limit of 1 MiB", path);
        return NULL;
    }
    while (length > 0 && isspace((unsigned char)content[length - 1]))
        length--;
    content[length] = '\0';
    return text_format("%s", content + strspn(content, " \t\r\n"));
}

static char *from_utf16(char *bytes, size_t length)
{
    size_t room = 2 * length;
    char *text = allocated(calloc(room + 1, 1));
    char *end = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool whole = (intptr_t)converter != -1 && iconv(converter, &bytes, &length, &end, &room) == 0 &&
                 text + strlen(text) == end;
    if ((intptr_t)converter != -1)
        iconv_close(converter);
    if (!whole)
        free(text);
    return whole ? text : NULL;
}

char *file_read_text(FILE *file, struct error *err)
{
    scoped_text *bytes = allocated(calloc(TEXT_FILE_LIMIT_BYTES + 2, 1));
    size_t length = fread(bytes, 1, TEXT_FILE_LIMIT_BYTES + 1, file);
    if (ferror(file) || length > TEXT_FILE_LIMIT_BYTES) {
        error_write(err, "%s",
                    ferror(file) ? strerror(errno) : "it is larger than the limit of 64 MiB");
        return NULL;
    }
    char *text = NULL;
    if (text_starts_with(bytes, "\xff\xfe") || text_starts_with(bytes, "\xfe\xff"))
        text = from_utf16(bytes, length);
    else if (strlen(bytes) == length)
        text = text_format("%s", bytes + (text_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0));
    if (!text)
        error_write(err, "it is not plain text; save it as CSV or as text, in UTF-8");
    return text;
}

bool file_copy(FILE *from, FILE *to, size_t limit)
{
    char block[1 << 16];
    for (size_t length;
         (length = fread(block, 1, limit < sizeof block ? limit : sizeof block, from)) > 0;
         limit -= length)
        fwrite(block, 1, length, to);
    return !ferror(from) && !ferror(to);
}

int file_make_folder_for(const char *path, unsigned mode, struct error *err)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        scoped_text *folder = text_format("%.*s", (int)(slash - path), path);
        if (mkdir(folder, mode) < 0 && errno != EEXIST)
            return error_set(err, "making %s: %s", folder, strerror(errno));
    }
    return 0;
}

FILE *spool_open(struct error *err)
{
    const char *folder = text_or(getenv("TMPDIR"), "/tmp");
    scoped_text *path = text_format("%s/stranded-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        error_write(err, "making a temporary file in %s: %s; set TMPDIR to a writable folder",
                    folder, strerror(errno));
        return NULL;
    }
    unlink(path);
    return allocated(fdopen(descriptor, "w+"));
}

int spool_rewind(FILE *spool, struct error *err)
{
    if (fflush(spool) != 0 || ferror(spool) || fseek(spool, 0, SEEK_SET) != 0)
        return error_set(err, "writing a temporary file in $TMPDIR: %s", strerror(errno));
    return 0;
}
