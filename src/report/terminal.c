#include "terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { DEFAULT_WIDTH = 100, NARROWEST = 40, WIDEST = 160 };
enum { ROWS_ON_A_TERMINAL = 20, LINE_BYTES = 8192 };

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
    return isatty(STDOUT_FILENO) ? ROWS_ON_A_TERMINAL : INT64_MAX;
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
static void wrap(const char *line, int indent)
{
    scoped_text *text = text_printable(line, LINE_BYTES);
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

void terminal_print(enum style style, int indent, const char *format, ...)
{
    char line[LINE_BYTES];
    PRINT_ARGUMENTS(line, format);
    printf("%*s", indent, "");
    switch_style(style, true);
    wrap(line, indent);
    switch_style(style, false);
    putchar('\n');
}

void terminal_field(const char *label, int indent, const char *format, ...)
{
    char line[LINE_BYTES];
    PRINT_ARGUMENTS(line, format);
    switch_style(DIM, true);
    printf("%-*s", indent, label);
    switch_style(DIM, false);
    wrap(line, indent);
    putchar('\n');
}

void terminal_line(enum style style, const char *format, ...)
{
    char line[LINE_BYTES];
    PRINT_ARGUMENTS(line, format);
    scoped_text *text = text_printable(line, LINE_BYTES);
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
        terminal_print(DIM, 2, "and %lld more; add | less to see them all",
                       (long long)(total - shown));
}

void terminal_advice(const char *label, int indent, const char *text)
{
    const char *command = strstr(text, "kubectl -n ");
    terminal_field(label, indent, "%.*s", (int)(command ? command - text : INT32_MAX), text);
    if (command)
        terminal_line(PLAIN, "%*s%s", indent, "", command);
}
