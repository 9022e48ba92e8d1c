#include "base.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <errno.h>
#include <fnmatch.h>
#include <pcre2.h>

enum { HEAP_LIMIT_KIB = 2048, BYTES_PER_STEP = 64 };

/* One step can run over the whole text, so it costs more in a long one. */
static int charge_step(pcre2_callout_block *block, void *context)
{
    long *budget = context;
    *budget -= 1 + (long)block->subject_length / BYTES_PER_STEP;
    return *budget < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

enum pattern_result pattern_search(const char *pattern, const char *text, long *budget)
{
    *budget -= (long)(strlen(pattern) + strlen(text) / BYTES_PER_STEP);
    if (*budget < 0)
        return PATTERN_TOO_COSTLY;
    int problem = 0;
    PCRE2_SIZE offset = 0;
    /* PCRE2's own limit starts afresh at each position in the text, so callouts count the whole. */
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                     PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C |
                                         PCRE2_AUTO_CALLOUT,
                                     &problem, &offset, NULL);
    out_of_memory_if(!code && problem == PCRE2_ERROR_HEAP_FAILED);
    if (!code)
        return problem == PCRE2_ERROR_PATTERN_TOO_LARGE ? PATTERN_TOO_COSTLY : PATTERN_INVALID;
    pcre2_match_context *context = allocated(pcre2_match_context_create(NULL));
    pcre2_set_callout(context, charge_step, budget);
    pcre2_set_heap_limit(context, HEAP_LIMIT_KIB);
    pcre2_match_data *match = allocated(pcre2_match_data_create(1, NULL));
    int outcome = pcre2_match(code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, match, context);
    out_of_memory_if(outcome == PCRE2_ERROR_NOMEMORY);
    pcre2_match_data_free(match);
    pcre2_match_context_free(context);
    pcre2_code_free(code);
    return outcome >= 0                     ? PATTERN_MATCHES
           : outcome == PCRE2_ERROR_NOMATCH ? PATTERN_DIFFERS
                                            : PATTERN_TOO_COSTLY;
}

static bool matches(const char *glob, const char *name, int flags)
{
    errno = 0;
    int outcome = fnmatch(glob, name, flags);
    out_of_memory_if(outcome != 0 && errno == ENOMEM);
    return outcome == 0;
}

bool glob_matches(const char *glob, const char *name)
{
    /* fnmatch first makes wide characters of both, and most patterns are a name or the start of
     * one. */
    size_t plain = strcspn(glob, "*?[\\");
    if (!glob[plain])
        return text_equal(glob, name);
    return strncmp(glob, name, plain) == 0 &&
           (text_equal(glob + plain, "*") || matches(glob, name, 0));
}

bool glob_matches_caseless(const char *glob, const char *name)
{
    return matches(glob, name, FNM_CASEFOLD);
}

bool glob_matches_any(struct texts globs, const char *name)
{
    for_each (glob, globs)
        if (glob_matches(*glob, name))
            return true;
    return false;
}

static bool matches_one_of(const char *glob, const char *bytes)
{
    while (*bytes && !glob_matches(glob, (const char[]){*bytes, '\0'}))
        bytes++;
    return *bytes;
}

/* Of the part that stands for one byte. A bracket may have a ] as its first member. */
static size_t part_length(const char *glob)
{
    const char *members = glob + 1 + (glob[1] == '!' || glob[1] == '^');
    const char *end = *glob == '[' && *members ? strchr(members + 1, ']') : NULL;
    return end ? (size_t)(end - glob) + 1 : 1;
}

bool glob_can_match(const char *glob, const char *letters, const char *inner, size_t limit)
{
    size_t count = 0;
    for (const char *at = glob; *at; at += part_length(at)) {
        scoped_text *part = allocated(strndup(at, part_length(at)));
        bool at_end = at == glob || !at[part_length(at)];
        if (!matches_one_of(part, letters) && (at_end || !matches_one_of(part, inner)))
            return false;
        count += *at != '*';
    }
    return count <= limit;
}
