#include "member.h"

#include <stdlib.h>
#include <string.h>

/* The first ordinal and the count are each 32 bits wide. */
enum { ORDINAL_DIGIT_LIMIT = 10 };

bool member_split(const char *name, size_t *stem_length, int64_t *ordinal)
{
    const char *dash = strrchr(name, '-');
    if (!dash || dash == name)
        return false;
    size_t digits = strspn(dash + 1, "0123456789");
    if (digits == 0 || digits > ORDINAL_DIGIT_LIMIT || dash[1 + digits] ||
        (digits > 1 && dash[1] == '0'))
        return false;
    *stem_length = (size_t)(dash - name);
    *ordinal = strtoll(dash + 1, NULL, 10);
    return true;
}
