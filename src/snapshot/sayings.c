/* Spools the texts of an object in which a trace of some volume may be. facts.h has the format. */
#include "facts.h"

struct speech {
    struct sayings *sayings;
    const struct scanned *scanned;
    const json_t *owner;
    bool begun;
    uint64_t seed; /* for the texts of a pod that has a controller; else 0 */
    bool skips_source;
    char field[FIELD_LIMIT_BYTES + 1];
    size_t length, unchanged; /* of `field`; the second since the last saying */
};

static void put(const struct speech *speech, const char *text)
{
    fwrite(text, 1, strlen(text) + 1, speech->sayings->spool);
}

static void introduce(struct speech *speech)
{
    const struct scanned *scanned = speech->scanned;
    const char *const parts[SPEAKER_PARTS] = {[SPEAKER_KIND] = scanned->kind->id,
                                              [SPEAKER_NAMESPACE] = scanned->meta.namespace,
                                              [SPEAKER_NAME] = scanned->meta.name,
                                              [SPEAKER_UID] = scanned->meta.uid,
                                              [SPEAKER_OWNER] = field_string(speech->owner, "name"),
                                              [SPEAKER_OWNER_UID] =
                                                  field_string(speech->owner, "uid")};
    put(speech, (const char[]){SPEAKER, '\0'});
    for (size_t i = 0; i < SPEAKER_PARTS; i++)
        put(speech, parts[i]);
    speech->begun = true;
}

static bool is_repeated(const struct speech *speech, const char *text)
{
    uint64_t hash = text_hash(speech->seed, text, strlen(text));
    uint64_t *recent = &speech->sayings->recent[hash % COUNT_OF(speech->sayings->recent)];
    bool repeated = *recent == hash;
    *recent = hash;
    return repeated;
}

static void say(struct speech *speech, enum saying saying, const char *text)
{
    if (!*text || (speech->seed && is_repeated(speech, text)))
        return;
    if (!speech->begun)
        introduce(speech);
    fputc((int)saying, speech->sayings->spool);
    fputc((int)speech->unchanged + 1, speech->sayings->spool);
    speech->field[speech->length] = '\0';
    put(speech, speech->field + speech->unchanged);
    put(speech, text);
    speech->unchanged = speech->length;
}

static void extend_field(struct speech *speech, const char *part)
{
    while (*part && speech->length < FIELD_LIMIT_BYTES)
        speech->field[speech->length++] = *part++;
}

static void cut_field(struct speech *speech, size_t length)
{
    speech->length = length;
    speech->unchanged = speech->unchanged < length ? speech->unchanged : length;
}

/* Of Kubernetes' own kinds, only some fields are free text. Gives 0 for one that is passed over. */
static enum saying saying_under(const struct speech *speech, const char *key, enum saying above)
{
    static const char *const silent[] = {"mountPath", "storageClassName", NULL};
    static const char *const settled[] = {
        "persistentVolumeClaim", "resources", "image", "name", "configMap", "secret", "selector",
        "volumeClaimTemplates",  "labels",    NULL};
    static const char *const free_text[] = {
        "args",        "command",          "env",     "lifecycle", "annotations", "subPath",
        "subPathExpr", "volumeAttributes", "options", NULL};
    if (text_is_among(key, silent) || marks_include(key) ||
        text_starts_with(key, "pv.kubernetes.io/") ||
        text_starts_with(key, "csi.storage.k8s.io/") ||
        strstr(key, "kubernetes.io/storage-provisioner") ||
        (speech->skips_source && strncasecmp(key, "source", strlen("source")) == 0))
        return 0;
    /* A backup that is over still needs the place that it wrote to. */
    if (above == SAYS_OWN_NAMES && (strcasestr(key, "destination") || strcasestr(key, "repo")))
        return SAYS_NAMES;
    if (!speech->scanned->kind->version || above != SAYS_STORAGE)
        return above;
    if (text_is_among(key, free_text))
        return SAYS_NAMES;
    return text_is_among(key, settled) ? 0 : above;
}

/* A schema's keys are camelCase, so other keys, and those under a plural, are someone's choice. */
static bool is_chosen(const struct speech *speech, const char *key, const char *parent)
{
    return !speech->scanned->kind->version &&
           (strpbrk(key, "-./0123456789") || text_ends_with(parent, "s"));
}

/* Inventories and reports list volumes and claims by reference, outside their spec. */
static bool is_listed(const struct speech *speech, const json_t *value)
{
    return !speech->scanned->kind->version &&
           text_starts_with(field_text(value, "kind"), kind_volume.name) &&
           strncmp(speech->field, "spec", strlen("spec")) != 0;
}

static void say_all(struct speech *speech, const char *name, json_t *value, enum saying saying)
{
    if (is_listed(speech, value))
        return;
    size_t length = speech->length;
    if (json_is_string(value))
        say(speech, saying, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++) {
        struct short_text index = {{'[', (char)('0' + i % 10), ']'}};
        if (i >= 10)
            snprintf(index.text, sizeof index.text, "[%zu]", i);
        extend_field(speech, index.text);
        say_all(speech, "", json_array_get(value, i), saying);
        cut_field(speech, length);
    }
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member) {
        bool is_mute = speech->scanned->kind->version && json_typeof(member) > JSON_STRING;
        enum saying under = is_mute ? 0 : saying_under(speech, key, saying);
        if (!under)
            continue;
        if (is_chosen(speech, key, name))
            say(speech, under, key);
        extend_field(speech, ".");
        extend_field(speech, facts_shown_key(key));
        say_all(speech, key, member, under);
        cut_field(speech, length);
    }
}

static void say_part(struct speech *speech, const char *path, json_t *value, enum saying saying)
{
    cut_field(speech, 0);
    extend_field(speech, path);
    say_all(speech, "", value, saying);
}

static void say_path(struct speech *speech, const char *path, enum saying saying)
{
    say_part(speech, path, field(speech->scanned->object, path), saying);
}

/* Which volumes share storage is worked out more exactly, from their keys. */
static void say_of_built_in(struct speech *speech)
{
    const struct kind *kind = speech->scanned->kind;
    bool stores = kind_is(kind, &kind_claim) || kind_is(kind, &kind_volume);
    if (kind_is(kind, &kind_pod) && *field_string(speech->owner, "uid"))
        speech->seed = text_hash(HASH_START, field_string(speech->owner, "uid"),
                                 strlen(field_string(speech->owner, "uid")));
    say_path(speech, "metadata.labels", stores ? SAYS_IDS : SAYS_STORAGE);
    say_path(speech, "metadata.annotations", stores ? SAYS_IDS : SAYS_STORAGE);
    if (!stores && (kind->holds && !kind_is(kind, &kind_namespace)))
        say_path(speech, "spec", SAYS_STORAGE);
    if (kind_is(kind, &kind_storage_class))
        say_path(speech, "parameters", SAYS_STORAGE);
    if (kind_is(kind, &kind_volume) && field_is(speech->scanned->object, "status.phase", "Bound")) {
        say_path(speech, "spec.csi.volumeHandle", SAYS_OF_VOLUME);
        say_path(speech, "spec.csi.volumeAttributes", SAYS_OF_VOLUME);
    }
}

static void say_of_custom(struct speech *speech)
{
    static const char *const apart[] = {"apiVersion", "kind", "metadata", NULL};
    say_path(speech, "metadata.name", SAYS_STORAGE);
    say_path(speech, "metadata.labels", SAYS_STORAGE);
    say_path(speech, "metadata.annotations", SAYS_STORAGE);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (speech->scanned->object, key, value)
        if (!text_is_among(key, apart))
            say_part(speech, facts_shown_key(key), value,
                     text_equal(key, "spec") || text_equal(key, "template") ? SAYS_NAMES
                                                                            : SAYS_STORAGE);
}

void sayings_add(struct sayings *sayings, const struct scanned *scanned)
{
    const struct catalogue *catalogue = scanned->catalogue;
    const json_t *owner = facts_controller(scanned->object);
    struct speech speech = {
        .sayings = sayings,
        .scanned = scanned,
        .owner =
            owner ? owner : json_array_get(field(scanned->object, "metadata.ownerReferences"), 0)};
    if (scanned->kind->version) {
        say_of_built_in(&speech);
    } else if (glob_matches_any(catalogue->snapshots, scanned->kind->id)) {
        say_path(&speech, "spec.source", SAYS_SOURCE);
        say_path(&speech, "status.snapshotHandle", SAYS_SOURCE);
    } else if (!glob_matches_any(catalogue->inventories, scanned->kind->id)) {
        enum record_of_past past = object_tells_of_past(scanned);
        speech.skips_source = past == PAST_BACKUP;
        if (past == PAST_BACKUP)
            say_path(&speech, "spec", SAYS_OWN_NAMES);
        else if (past == PAST_NONE)
            say_of_custom(&speech);
    }
}
