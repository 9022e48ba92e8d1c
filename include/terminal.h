/*
 * Text on standard output: made printable, wrapped to the width, and coloured only on a terminal.
 */
#pragma once

#include "error.h"

#include <stdint.h>

enum style { PLAIN, BOLD, DIM, YELLOW, RED };

/* $COLUMNS, else the terminal's, else 100. */
int terminal_width(void);

/* The rows that a section may have: 20 on a terminal, else all (-1). */
int64_t terminal_row_limit(void);

/* A paragraph. A word is never broken, so that names can be copied. */
void terminal_print(enum style style, int indent, const char *format, ...) PRINTF_LIKE(3);

/* A label, and a paragraph that hangs `indent` columns in. */
void terminal_field(const char *label, int indent, const char *format, ...) PRINTF_LIKE(3);

/* A line that is never wrapped: a row of columns, or a command to be copied. */
void terminal_line(enum style style, const char *format, ...) PRINTF_LIKE(2);

void terminal_heading(enum style style, const char *heading);

/* Says how many rows a section left out. */
void terminal_rest(int64_t total, int64_t shown);

/* A field whose text may end in a kubectl command, which stays on one line. */
void terminal_advice(const char *label, int indent, const char *text);
