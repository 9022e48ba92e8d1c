#include "terminal.h"

#include "text.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum {
    DEFAULT_WIDTH = 100,
    NARROWEST = 40,
    WIDEST = 160,
    ROWS_ON_A_TERMINAL = 20,
    LINE_BYTES = 8192
};

int terminal_width(void)
{
    struct winsize size = {0};
    long width = strtol(text_or(getenv("COLUMNS"), "0"), NULL, 10);
    if (width <= 0)
        width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                            : DEFAULT_WIDTH;
    return width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : (int)width;
}

int64_t terminal_row_limit(void)
{
    return isatty(STDOUT_FILENO) ? ROWS_ON_A_TERMINAL : -1;
}

static void switch_style(enum style style, bool on)
{
    static const char *const codes[] = {
        [BOLD] = "1", [DIM] = "2", [YELLOW] = "1;33", [RED] = "1;31"};
    if (style != PLAIN && isatty(STDOUT_FILENO) && text_is_empty(getenv("NO_COLOR")) &&
        !text_equal(getenv("TERM"), "dumb"))
        printf("\033[%sm", on ? codes[style] : "0");
}

static int columns_of(const char *word)
{
    wchar_t wide[LINE_BYTES];
    size_t count = mbstowcs(wide, word, COUNT_OF(wide));
    return count < COUNT_OF(wide) ? wcswidth(wide, count) : (int)strlen(word);
}

/* The cursor is at column `indent` already. */
static void wrap(char *text, int indent)
{
    int width = terminal_width();
    int column = indent;
    char *rest = NULL;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        int size = columns_of(word);
        if (column > indent && column + 1 + size > width) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        printf("%s%s", column > indent ? " " : "", word);
        column += size + (column > indent);
    }
}

__attribute__((format(printf, 1, 0))) static char *printable(const char *format, va_list arguments)
{
    char line[LINE_BYTES];
    vsnprintf(line, sizeof line, format, arguments);
    return text_printable(line, sizeof line);
}

void terminal_print(enum style style, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped_text *text = printable(format, arguments);
    va_end(arguments);
    printf("%*s", indent, "");
    switch_style(style, true);
    wrap(text, indent);
    switch_style(style, false);
    putchar('\n');
}

void terminal_field(const char *label, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped_text *text = printable(format, arguments);
    va_end(arguments);
    switch_style(DIM, true);
    printf("%-*s", indent, label);
    switch_style(DIM, false);
    wrap(text, indent);
    putchar('\n');
}

void terminal_line(enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scoped_text *text = printable(format, arguments);
    va_end(arguments);
    switch_style(style, true);
    fputs(text, stdout);
    switch_style(style, false);
    putchar('\n');
}

void terminal_heading(enum style style, const char *heading)
{
    putchar('\n');
    terminal_print(style, 0, "%s", heading);
}

void terminal_rest(int64_t total, int64_t shown)
{
    if (total > shown)
        terminal_print(DIM, 2, "and %lld more; a pipe, such as | less, gets them all",
                       (long long)(total - shown));
}

void terminal_advice(const char *label, int indent, const char *text)
{
    const char *command = strstr(text, "kubectl -n ");
    terminal_field(label, indent, "%.*s", (int)(command ? command - text : INT32_MAX), text);
    if (command)
        terminal_line(PLAIN, "%*s%s", indent, "", command);
}
