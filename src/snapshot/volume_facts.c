/* What a PersistentVolume says about its quarantine. */
#include "facts.h"
#include "quarantine.h"

#include "field.h"
#include "scope.h"
#include "text.h"

#include <string.h>

/* The server allows 256 KiB of annotations; what is left is for the record's other fields. */
enum { CLAIM_ROOM_BYTES = 192 << 10, VOLUME_ROOM_BYTES = 48 << 10 };

json_t *quarantine_record(const json_t *volume)
{
    const char *text = json_string_value(annotation_get(volume, QUARANTINE_RECORD));
    scoped_json *record = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    bool usable = field_int(record, "format", 0) == QUARANTINE_FORMAT &&
                  *field_string(record, "uid") && *field_string(record, "name") &&
                  scope_is_namespace_name(field_string(record, "namespace")) &&
                  *field_string(record, "reclaimPolicy");
    return usable ? json_incref(record) : NULL;
}

int64_t quarantine_released_at(const json_t *volume, const json_t *record)
{
    int64_t released_at = field_time(field(volume, "metadata.annotations"), QUARANTINE_RELEASED_AT);
    bool counts =
        released_at >= field_time(record, "at") && !annotation_get(volume, QUARANTINE_HELD_AT);
    return counts ? released_at : 0;
}

/* A new start may be dated a second ahead, which must not make a quarantine of none. */
bool quarantine_is_over(int64_t started_at, int64_t seconds, int64_t now)
{
    return started_at && (seconds == 0 || started_at + seconds <= now);
}

json_t *quarantine_list(const json_t *volume, const char *annotation)
{
    json_t *words = json_array();
    scoped_text *text = scalar_text(annotation_get(volume, annotation));
    for (char *rest = text, *word; (word = strsep(&rest, ", "));)
        if (*word && !array_has_text(words, word))
            json_array_append_new(words, json_string(word));
    return words;
}

/* Lists give a NUL as U+FFFD, which only in ASCII takes as much room as the NUL's own escape. */
static size_t size_in_record(const json_t *part)
{
    return part ? json_dumpb(part, NULL, 0, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY) : 0;
}

bool quarantine_has_room_for(const json_t *claim)
{
    return size_in_record(field(claim, "metadata.annotations")) +
               size_in_record(field(claim, "metadata.labels")) +
               size_in_record(field(claim, "spec")) <=
           CLAIM_ROOM_BYTES;
}

static size_t own_annotation_bytes(const json_t *volume)
{
    size_t bytes = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (field(volume, "metadata.annotations"), key, value)
        bytes += text_equal(key, QUARANTINE_RECORD) ? 0 : strlen(key) + json_string_length(value);
    return bytes;
}

const char *quarantine_obstacle(const json_t *volume)
{
    if (field(volume, "metadata.deletionTimestamp"))
        return "its PersistentVolume is itself being deleted, and would go with the claim";
    if (label_get(volume, "vcluster.loft.sh/fake-pv"))
        return "its PersistentVolume is a virtual cluster's stand-in, so Retain would not reach "
               "the real one";
    if (own_annotation_bytes(volume) > VOLUME_ROOM_BYTES)
        return "its PersistentVolume has over 48 KiB of annotations, which leaves no room for the "
               "record that a restore needs";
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
    set_int(quarantine, "at", field_time(record, "at"));
    facts_set_quoted(quarantine, "heldAt", annotation_get(volume, QUARANTINE_HELD_AT));
    scoped_json *holds = quarantine_list(volume, QUARANTINE_HELD_BY);
    scoped_json *ignored = quarantine_list(volume, QUARANTINE_IGNORE_HOLDS);
    set_copy(quarantine, "holds", holds);
    set_copy(quarantine, "ignored", ignored);
    facts_set_quoted(quarantine, "restoring", annotation_get(volume, QUARANTINE_RESTORING));
    json_object_set_new(facts, "quarantine", quarantine);
}
