#include "terminal.h"

static json_t *document_restorable(const struct restorable *volume)
{
    return DOCUMENT(
        {"namespace", text_to_json(volume->namespace)}, {"name", text_to_json(volume->name)},
        {"volume", json_string(text_or(volume->volume, ""))},
        {"bytes", json_integer(volume->bytes)}, {"phase", json_string(text_or(volume->phase, ""))},
        {"formerOwner", text_to_json(volume->former_owner)},
        {"contact", text_to_json(volume->contact)}, {"deletedAt", text_to_json(volume->deleted_at)},
        {"purgeAt", document_time(volume->purge_at)},
        {"restoring", text_to_json(volume->restoring)}, {"heldAt", text_to_json(volume->held_at)},
        {"reclaimPolicy", text_to_json(volume->reclaim_policy)},
        {"stage", json_string(stage_names[volume->stage])},
        {"kind", json_string(volume->is_content ? kind_content.name : kind_volume.name)});
}

static const char *fate_of(struct pool *pool, const struct restorable *volume)
{
    if (volume->restoring)
        return "a restore is unfinished";
    if (volume->purge_at)
        return pool_format(pool, "kept until %s", time_format(volume->purge_at).text);
    if (volume->retained)
        return "never purged, since its policy was Retain";
    return volume->stage == STAGE_HELD ? "stopped; the quarantine starts over once nothing wants it"
                                       : "its quarantine starts with the next clean --apply";
}

void report_restorables(struct restorables volumes, bool as_json)
{
    if (as_json) {
        json_t *list = json_array();
        for_each (volume, volumes)
            json_array_append_new(list, document_restorable(volume));
        json_print_document(DOCUMENT({"schemaVersion", json_integer(1)}, {"quarantine", list}));
        return;
    }
    scoped_pool pool = {0};
    terminal_print(BOLD, 0, "%zu volume%s in quarantine or archived", volumes.count,
                   text_plural((int64_t)volumes.count));
    for_each (volume, volumes) {
        terminal_print(PLAIN, 2, "%s/%s: %s on %s, %s", volume->namespace, volume->name,
                       quantity_describe_bytes(volume->bytes).text, text_or(volume->volume, ""),
                       volume->is_content ? "a snapshot" : text_or(volume->phase, ""));
        terminal_print(DIM, 4, "stage %s; deleted %s; %s", stage_names[volume->stage],
                       text_or(volume->deleted_at, ""), fate_of(&pool, volume));
    }
    if (volumes.count > 0)
        terminal_print(PLAIN, 0, "To get one back: stranded restore NAMESPACE/PVC [--as NAME]");
}

void report_restore(const struct action *action, bool as_json)
{
    if (as_json)
        json_print_document(
            json_pack("{sis[o]}", "schemaVersion", 1, "actions", document_action(action)));
    else
        print_action(action, true);
}
