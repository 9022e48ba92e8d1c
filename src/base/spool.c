#include "spool.h"

#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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
        return error_set(err, "writing a temporary file: %s", strerror(errno));
    return 0;
}
