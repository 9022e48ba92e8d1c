/* Records what an object refers to: claims, the objects it uses, and the StatefulSets it drives. */
#pragma once

#include "intake.h"

/*
 * The lower the rank, the better the holder tells whose a claim is. sql/holds.sql has the numbers
 * too.
 */
enum holder_rank {
    RANK_HOME = 0,
    RANK_PLATFORM = 1,
    RANK_WORKLOAD = 2,
    RANK_GENERATED_WORKLOAD = 3,
    RANK_POD = 4,
    RANK_OWNER = 5,
    RANK_COPY = 6,
    RANK_MENTION = 7, /* holds no claim, but keeps its volume from being purged */
};

/* `identity` has the object's kind, namespace, name and uid. */
void references_record(struct intake *intake, const struct kind *kind, json_t *object,
                       const json_t *identity);
