#include "error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_write(struct error *err, const char *format, ...)
{
    bool no_memory = errno == ENOMEM;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    /* errno alone may be left over from an earlier call, and the text alone may be a quotation. */
    out_of_memory_if(no_memory && strstr(err->message, strerror(ENOMEM)));
}

void error_prepend(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);

    size_t used = strlen(err->message);
    if (snprintf(err->message + used, sizeof err->message - used, ": %s", cause.message) < 0)
        *err = cause;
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
