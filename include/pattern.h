/* Regular expressions that a tenant wrote, matched at a bounded cost. */
#pragma once

enum pattern_result { PATTERN_MATCHES, PATTERN_DIFFERS, PATTERN_INVALID, PATTERN_TOO_COSTLY };

/* Unanchored, and `$` matches only at the very end, as in Go. */
enum pattern_result pattern_search(const char *pattern, const char *text);
