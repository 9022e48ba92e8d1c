/* The storage that a pod reaches by its place, and not by the name of its claim. */
#include "embedded.h"
#include "facts.h"

/* From a list of the cluster, the variables are one text, with each name and value on a line. */
static const char *variable_of(struct pool *pool, const json_t *container, const char *name)
{
    for_each_item (variable, field(container, "env"))
        if (field_is(variable, "name", name))
            return field_text(variable, "value");
    const char *label = pool_format(pool, "\n%s\n", name);
    const char *line = strstr(pool_format(pool, "\n%s", field_string(container, "env")), label);
    line = line ? line + strlen(label) : NULL;
    return line ? pool_format(pool, "%.*s", (int)strcspn(line, "\n"), line) : NULL;
}

/* As far as it is known before the pod starts. */
static const char *folder_of(struct pool *pool, const json_t *container, const json_t *mount)
{
    const char *rest = field_text(mount, "subPathExpr");
    char *folder = NULL;
    if (!rest)
        return field_string(mount, "subPath");
    for (const char *open; (open = strstr(rest, "$(")) && strchr(open, ')');
         rest = strchr(open, ')') + 1) {
        const char *value = variable_of(
            pool, container, pool_format(pool, "%.*s", (int)strcspn(open + 2, ")"), open + 2));
        text_append(&folder, "", "%.*s%s", (int)(open - rest), rest, text_or(value, "?"));
    }
    text_append(&folder, "", "%s", rest);
    return pool_take(pool, folder);
}

static void record_mount(const struct scanned *scanned, struct mounter mounter, json_t *volume,
                         const char *folder)
{
    const char *claim = field_text(volume, "persistentVolumeClaim.claimName");
    /* Most are a whole claim, or a projected token of which only the name was read. */
    if (claim ? !*folder : json_object_size(volume) == 1 && field(volume, "name"))
        return;
    scoped_json *keys =
        claim ? json_pack("[s]", folder) : storage_of_mount(scanned->catalogue, volume, folder);
    for_each_item (key, keys)
        db_run(scanned->db, sql_snapshot_inline_mount, ARG(key, key), ARG(claim, claim),
               ARG(kind, scanned->kind->id), ARGS(object_meta, &scanned->meta),
               ARG(rank, (int)mounter.rank), ARG(pod, mounter.pod),
               ARG(running, FROM_JSON(pod_use, scanned->pool, mounter.pod)->running),
               ARG(who, mounter.who));
}

void mounts_record(const struct scanned *scanned, json_t *pod_spec, struct mounter mounter)
{
    static const char *const lists[] = {"containers", "initContainers"};
    if (!field(pod_spec, "volumes"))
        return;
    scoped_json *by_name = json_object();
    for_each_item (volume, field(pod_spec, "volumes")) {
        record_mount(scanned, mounter, volume, "");
        json_object_set(by_name, field_string(volume, "name"), volume);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for_each_item (container, field(pod_spec, lists[i])) {
            for_each_item (mount, field(container, "volumeMounts")) {
                scoped_pool pool = {0};
                const char *folder =
                    mount_index < ITEM_LIMIT ? folder_of(&pool, container, mount) : "";
                if (*folder)
                    record_mount(scanned, mounter,
                                 json_object_get(by_name, field_string(mount, "name")), folder);
            }
        }
    }
}
