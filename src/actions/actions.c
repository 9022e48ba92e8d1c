#include "types.h"

#define ADDRESS_OF(name) &(name),
const struct action_type *const action_types[] = {ACTIONS(ADDRESS_OF) NULL};
const struct action_type *const action_purge = &purge_volume;

const struct action_type *const action_expire = &expire_archive, *const action_retire =
                                                                     &retire_volume;

struct grant_list actions_grants(struct pool *pool, const struct policy *policy)
{
    struct grant_list all = {0};
    *list_add(pool, all) = (struct grant){&kind_event, "create", NULL};
    for (const struct action_type *const *type = action_types; *type; type++)
        for (size_t i = 0; i < COUNT_OF((*type)->grants.each) && (*type)->grants.each[i].kind; i++)
            if (!(*type)->optional || policy_archives(policy))
                *list_add(pool, all) = (*type)->grants.each[i];
    return all;
}
