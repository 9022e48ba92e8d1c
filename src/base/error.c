#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_write(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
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

void *allocated(void *pointer)
{
    if (!pointer) {
        fputs("stranded: out of memory\n", stderr);
        _Exit(1);
    }
    return pointer;
}
