/* The volumes that can be restored. */
#include "types.h"

struct listing {
    struct pool *pool;
    const struct policy *policy;
    struct restorables *volumes;
};

bool restore_has_bound(const json_t *volume, const struct quarantine_record *record)
{
    scoped_pool pool = {0};
    struct object_meta claim = quarantine_destination(&pool, volume, record);
    return field_is(volume, "spec.claimRef.name", claim.name) &&
           field_is(volume, "spec.claimRef.namespace", claim.namespace) &&
           !field_is(volume, "spec.claimRef.uid", record->claim.uid);
}

const struct quarantine_record *restore_record(struct pool *pool, const json_t *volume)
{
    const struct quarantine_record *record = quarantine_record(pool, volume);
    bool taken = record && field(volume, "spec.claimRef.uid") &&
                 !field_is(volume, "spec.claimRef.uid", record->claim.uid) &&
                 !restore_has_bound(volume, record);
    return taken ? NULL : record;
}

static int list_item(void *context, json_t *volume, struct error *err)
{
    (void)err;
    const struct listing *listing = context;
    struct pool *pool = listing->pool;
    scoped_pool scratch = {0};
    const struct quarantine_record *record = restore_record(&scratch, volume);
    if (!record)
        return 0;
    int64_t released_at = quarantine_released_at(volume, record);
    bool purged =
        released_at && (record->override_retain || !text_equal(record->reclaim_policy, "Retain"));
    /* The run that purges it is most likely configured like the one that deleted the claim. */
    const struct volume_policy *policy = &policy_named(listing->policy, record->policy)->volumes;
    int64_t period = policy->quarantine_is_set || !record->seconds.known ? policy->quarantine
                                                                         : record->seconds.value;
    quantity bytes = 0;
    quantity_from_json(field(volume, "spec.capacity.storage"), &bytes);
    *list_add(pool, *listing->volumes) = (struct restorable){
        .namespace = pool_copy(pool, record->claim.namespace),
        .name = pool_copy(pool, record->claim.name),
        .volume = pool_copy(pool, field_string(volume, "metadata.name")),
        .bytes = quantity_units(bytes),
        .phase = pool_copy(pool, field_string(volume, "status.phase")),
        .former_owner = pool_copy(pool, record->former_owner),
        .contact = pool_copy(pool, record->contact),
        .deleted_at = pool_copy(pool, record->at),
        .purge_at = purged ? released_at + period : 0,
        .restoring = pool_take(pool, scalar_text(annotation_get(volume, QUARANTINE_RESTORING))),
        .held_at = pool_take(pool, scalar_text(annotation_get(volume, QUARANTINE_HELD_AT))),
        .reclaim_policy = pool_copy(pool, record->reclaim_policy),
        .overrides_retain = record->override_retain};
    return 0;
}

static void list_discard(void *context)
{
    *((struct listing *)context)->volumes = (struct restorables){0};
}

int restore_list(struct pool *pool, const struct gate *gate, struct restorables *volumes,
                 struct error *err)
{
    struct pager pager = {.path = "/api/v1/persistentvolumes",
                          .kind = kind_volume.name,
                          .item = list_item,
                          .discard = list_discard,
                          .context = &(struct listing){pool, gate->policy, volumes}};
    if (pager_read(gate->connection->http, &pager, err) < 0)
        return error_wrap(err, "listing persistentvolumes");
    return 0;
}
