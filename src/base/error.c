#include "base.h"

#include <errno.h>

void error_write(struct error *err, const char *format, ...)
{
    bool no_memory = errno == ENOMEM;
    PRINT_ARGUMENTS(err->message, format);
    /* errno alone may be left over from an earlier call, and the text alone may be a quotation. */
    out_of_memory_if(no_memory && strstr(err->message, strerror(ENOMEM)));
}

void error_prepend(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    PRINT_ARGUMENTS(err->message, format);

    size_t used = strlen(err->message);
    if (snprintf(err->message + used, sizeof err->message - used, ": %s", cause.message) < 0)
        *err = cause;
}

void bug(const char *format, ...)
{
    struct error what;
    PRINT_ARGUMENTS(what.message, format);
    log_message("%s; " OUR_FAULT, what.message);
    _Exit(1);
}

void out_of_memory_if(bool failed)
{
    if (failed) {
        fputs("stranded: out of memory\n", stderr);
        _Exit(1);
    }
}

void *allocated(void *pointer)
{
    out_of_memory_if(!pointer);
    return pointer;
}
