/* What a PersistentVolume says about its quarantine. */
#include "facts.h"
#include "quarantine.h"

#include "field.h"
#include "scope.h"
#include "text.h"

json_t *quarantine_record(const json_t *volume)
{
    const char *text = json_string_value(annotation_get(volume, QUARANTINE_RECORD));
    scoped_json *record = text ? json_loads(text, 0, NULL) : NULL;
    bool usable = field_int(record, "format", 0) == QUARANTINE_FORMAT &&
                  *field_string(record, "uid") && *field_string(record, "name") &&
                  scope_is_namespace_name(field_string(record, "namespace")) &&
                  *field_string(record, "reclaimPolicy");
    return usable ? json_incref(record) : NULL;
}

int64_t quarantine_released_at(const json_t *volume, const json_t *record)
{
    int64_t released_at = field_time(field(volume, "metadata.annotations"), QUARANTINE_RELEASED_AT);
    return released_at >= field_time(record, "at") ? released_at : 0;
}

const char *quarantine_obstacle(const json_t *volume)
{
    if (field(volume, "metadata.deletionTimestamp"))
        return "its PersistentVolume is itself being deleted, and would go with the claim";
    if (label_get(volume, "vcluster.loft.sh/fake-pv"))
        return "its PersistentVolume is a virtual cluster's stand-in, so Retain would not reach "
               "the real one";
    return NULL;
}

int64_t quarantine_seconds(const json_t *policy, const json_t *record)
{
    int64_t configured = field_int(policy, "volumes.quarantine", INT32_MAX);
    int64_t recorded = field_int(record, "seconds", 0);
    return field(policy, "quarantineIsSet") || configured > recorded ? configured : recorded;
}

void facts_add_quarantine(json_t *facts, const json_t *volume)
{
    static const char *const kept[] = {"namespace", "name", "uid", "reclaimPolicy", "seconds"};
    set_text(facts, "untrusted", quarantine_obstacle(volume));
    scoped_json *record = quarantine_record(volume);
    if (!record)
        return;
    json_t *quarantine = json_object();
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        set_copy(quarantine, kept[i], field(record, kept[i]));
    set_time(quarantine, "releasedAt", quarantine_released_at(volume, record));
    facts_set_quoted(quarantine, "restoring", annotation_get(volume, QUARANTINE_RESTORING));
    json_object_set_new(facts, "quarantine", quarantine);
}
