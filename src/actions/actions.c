#include "types.h"

#define ADDRESS_OF(name) &(name),
const struct action_type *const action_types[] = {ACTIONS(ADDRESS_OF) NULL};
const struct action_type *const action_purge = &purge_volume;
