#include "base.h"

#include <unistd.h>

enum { FIRST_DRAW_AFTER_MS = 300, REDRAW_AFTER_MS = 100, PROGRESS_WIDTH = 60 };

static int64_t next_draw_ms;
static bool progress_shown;
static struct short_text step;

void log_message(const char *format, ...)
{
    char line[4096];
    PRINT_ARGUMENTS(line, format);

    log_progress_end();
    scoped_text *printable = text_printable(line, sizeof line);
    fprintf(stderr, "stranded: %s\n", printable);
}

void log_progress(const char *format, ...)
{
    int64_t now_ms = clock_monotonic_ms();
    if (!next_draw_ms)
        next_draw_ms = now_ms + FIRST_DRAW_AFTER_MS;
    if (now_ms < next_draw_ms)
        return;
    next_draw_ms = now_ms + REDRAW_AFTER_MS;
    if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
        return;

    char line[256];
    PRINT_ARGUMENTS(line, format);
    scoped_text *printable = text_printable(line, PROGRESS_WIDTH);
    fprintf(stderr, "\r%s%s\033[K", step.text, printable);
    progress_shown = true;
}

void log_progress_end(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

void log_progress_step(size_t number, size_t total)
{
    snprintf(step.text, sizeof step.text, "%zu of %zu: ", number, total);
}
