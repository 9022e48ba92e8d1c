/* Regular expressions that a tenant wrote, matched at a bounded cost. */
#pragma once

enum pattern_result { PATTERN_MATCHES, PATTERN_DIFFERS, PATTERN_INVALID, PATTERN_TOO_COSTLY };

/* A few milliseconds, and far more than real patterns take. */
enum { PATTERN_BUDGET_STEPS = 100000 };

/* Unanchored, and `$` matches only at the very end, as in Go. The work is taken off `*budget`. */
enum pattern_result pattern_search(const char *pattern, const char *text, long *budget);
