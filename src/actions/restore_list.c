/* The volumes that can be restored. */
#include "step.h"

#include "field.h"
#include "pager.h"
#include "quantity.h"
#include "quarantine.h"
#include "result.h"

struct listing {
    const struct gate *gate;
    json_t *volumes;
};

bool restore_has_bound(const json_t *volume, const json_t *record)
{
    const char *name = json_string_value(annotation_get(volume, QUARANTINE_RESTORING));
    return field_is(volume, "spec.claimRef.name", name) &&
           field_is(volume, "spec.claimRef.namespace", field_text(record, "namespace")) &&
           !field_is(volume, "spec.claimRef.uid", field_text(record, "uid"));
}

static int list_item(void *context, json_t *volume, struct error *err)
{
    (void)err;
    const struct listing *listing = context;
    scoped_json *record = quarantine_record(volume);
    if (!record || (!field_is(volume, "spec.claimRef.uid", field_text(record, "uid")) &&
                    field(volume, "spec.claimRef.uid") && !restore_has_bound(volume, record)))
        return 0;
    int64_t released_at = quarantine_released_at(volume, record);
    bool purged = released_at && !field_is(record, "reclaimPolicy", "Retain");
    /*
     * The run that purges it most likely has the configuration of the run that deleted its claim.
     */
    int64_t period = quarantine_seconds(listing->gate->policy, record);
    if (!field(listing->gate->policy, "quarantineIsSet"))
        period = field_int(record, "seconds", period);
    quantity bytes = 0;
    quantity_from_json(field(volume, "spec.capacity.storage"), &bytes);
    json_array_append_new(
        listing->volumes,
        json_pack("{sOsOsssIsssO?sO?sO?sosO?sO?sO}", "namespace", field(record, "namespace"),
                  "name", field(record, "name"), "volume", field_string(volume, "metadata.name"),
                  "bytes", (json_int_t)quantity_units(bytes), "phase",
                  field_string(volume, "status.phase"), "formerOwner", field(record, "formerOwner"),
                  "contact", field(record, "contact"), "deletedAt", field(record, "at"), "purgeAt",
                  result_time(purged ? released_at + period : 0), "restoring",
                  annotation_get(volume, QUARANTINE_RESTORING), "heldAt",
                  annotation_get(volume, QUARANTINE_HELD_AT), "reclaimPolicy",
                  field(record, "reclaimPolicy")));
    return 0;
}

static void list_discard(void *context)
{
    json_array_clear(((struct listing *)context)->volumes);
}

json_t *restore_list(const struct gate *gate, struct error *err)
{
    scoped_json *volumes = json_array();
    struct listing listing = {gate, volumes};
    struct pager pager = {.path = "/api/v1/persistentvolumes",
                          .kind = "PersistentVolume",
                          .item = list_item,
                          .discard = list_discard,
                          .context = &listing};
    if (pager_read(gate->connection->http, &pager, err) == 0)
        return json_incref(volumes);
    error_prepend(err, "listing persistentvolumes");
    return NULL;
}
