/* One ordinal of a StatefulSet: whether it ever ran, and why it does not run now. */
#pragma once

#include "symptom.h"

struct replica {
    const struct judge *judge;
    const json_t *set; /* a row of sets_short_of_members */
    json_t *key;       /* parameters that name the set and this ordinal */
    json_t *row;       /* of sets_member */
    json_t *claims;
    const json_t *pod; /* its facts; NULL when there is no pod */
};

struct replica replica_load(const struct judge *judge, const json_t *set, int64_t ordinal);
void replica_drop(struct replica *replica);
#define scoped_replica __attribute__((cleanup(replica_drop))) struct replica

enum replica_past {
    REPLICA_MAY_HAVE_RUN,
    REPLICA_NEVER_RAN,
    REPLICA_NOT_SEEN_TO_RUN, /* since it came into range: only the history speaks for it */
    REPLICA_UNDECIDED,       /* the list that would tell has failed */
};

enum replica_past replica_past(const struct replica *replica);

/* Its pod is, or would be, on a template that the other members do not all have yet. */
bool replica_in_rollout(const struct replica *replica);

/* It has no text when nothing is wrong, or the ordinal only waits its turn. */
struct symptom replica_symptom(const struct replica *replica);

/*
 * For the lowest of the ordinals that never ran: how to undo the scale-out, in words. `details`
 * has revertTo, and gains revertCommand, drivenBy, seenSmaller and any revertObstacle.
 */
char *replica_way_back(const struct replica *lowest, const struct symptom *symptom,
                       json_t *details);
