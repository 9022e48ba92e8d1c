#include "config.h"

LAYOUT(scope, MEMBER(include), MEMBER(exclude), MEMBER(named));

struct scope scope_of_all(struct texts named)
{
    static const char *everything[] = {"*"};
    return (struct scope){.include = {everything, 1}, .named = named};
}

bool scope_covers(const struct scope *scope, const char *namespace)
{
    if (text_is_empty(namespace))
        return true;
    return (scope->named.count == 0 || texts_have(scope->named, namespace)) &&
           glob_matches_any(scope->include, namespace) &&
           !glob_matches_any(scope->exclude, namespace);
}

bool scope_is_namespace_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");
    return length > 0 && length <= 63 && !name[length] && name[0] != '-' && name[length - 1] != '-';
}
