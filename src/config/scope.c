#include "scope.h"

#include "field.h"
#include "text.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

json_t *scope_make(json_t *named, json_t *policy)
{
    json_t *scope = json_copy(field(policy, "namespaces"));
    json_object_set(scope, "named", named);
    return scope;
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
    return matches(glob, name, 0);
}

bool glob_matches_caseless(const char *glob, const char *name)
{
    return matches(glob, name, FNM_CASEFOLD);
}

bool glob_matches_any(json_t *globs, const char *name)
{
    for_each_item (glob, globs)
        if (glob_matches(text_or(json_string_value(glob), ""), name))
            return true;
    return false;
}

bool scope_is_named(const json_t *scope)
{
    return json_array_size(field(scope, "named")) > 0;
}

bool scope_covers(const json_t *scope, const char *namespace)
{
    if (text_is_empty(namespace))
        return true;
    return (!scope_is_named(scope) || array_has_text(field(scope, "named"), namespace)) &&
           glob_matches_any(field(scope, "include"), namespace) &&
           !glob_matches_any(field(scope, "exclude"), namespace);
}

bool scope_is_namespace_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length > 0 && length <= 63 && !name[length] && name[0] != '-' && name[length - 1] != '-';
}
