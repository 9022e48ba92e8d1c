/* The parts of the output for people. report.h has terminal_print and terminal_field. */
#pragma once

#include "documents.h"

/* $COLUMNS, else the terminal's, else 100. */
int terminal_width(void);

/* The rows that a section may have: 20 on a terminal, else all. */
int64_t terminal_row_limit(void);

/* A line that is never wrapped: a row of columns, or a command to be copied. */
void terminal_line(enum style style, const char *format, ...) PRINTF_LIKE(2);

void terminal_heading(enum style style, const char *heading);

/* Says how many rows a section left out. */
void terminal_rest(int64_t total, int64_t shown);

/* A field whose text may end in a kubectl command, which stays on one line. */
void terminal_advice(const char *label, int indent, const char *text);

enum { SUMMARY_INDENT = 9 };

/* The totals in a line, the claims by state, which scan this is, and what it leaves out. */
void print_overview(const struct result *result);

void print_problems(const struct result *result, bool informative, int64_t limit);

void print_action(const struct action *action, bool dated);

/* Under the heading ACTIONS, with their times: the entries of the journal. */
void print_journal(struct actions actions);

/* Those of a result that are held back, or all the others. */
void print_actions(struct actions actions, bool held_back);

/* Prints the totals of a plan, and gives the number of actions that are planned, or done. */
int64_t print_action_totals(struct actions actions, bool applied);

/* Their count, bytes and monthly cost, for each type of action that frees storage. */
void print_freed(struct actions actions, bool applied);
