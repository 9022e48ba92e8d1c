/* What the search matches up later, in search.sql: custom objects, marks on claims, and ranges. */
#include "embedded.h"
#include "facts.h"

enum {
    MARK_LIMIT = 100,
    /* An autoscaler that states no upper bound gets KEDA's. */
    UNSTATED_RANGE = 100,
};

static bool has_any(const char *key, const char *const *parts)
{
    while (*parts && !strcasestr(key, *parts))
        parts++;
    return *parts;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The largest number under a key with one of these parts, at any depth; 0 for none. */
static int64_t largest_count(json_t *value, const char *const *parts)
{
    int64_t largest = 0;
    for_each_item (item, value)
        largest = larger(largest, largest_count(item, parts));
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member) {
        bool counts = json_is_number(member) && has_any(key, parts);
        largest = larger(largest, counts ? value_number(member, 0) : largest_count(member, parts));
    }
    return largest < INT32_MAX ? largest : INT32_MAX;
}

/* KEDA's target is a Deployment unless it says otherwise, and ECK's kind is in the key:
 * elasticsearchRef. */
static char *target_kind(const struct scanned *scanned, const char *key, const json_t *target)
{
    if (strcasestr(key, "target") && field_text(target, "kind"))
        return text_format("%s", field_text(target, "kind"));
    if (strcasestr(key, "scaleTarget"))
        return text_format("%s", kind_deployment.name);
    bool by_key = text_ends_with(key, "Ref") && !strcasestr(key, "target") &&
                  strcasestr(scanned->kind->name, "autoscaler");
    return by_key ? text_format("%.*s", (int)(strlen(key) - strlen("Ref")), key) : NULL;
}

static void index_autoscaler(const struct scanned *scanned, json_t *spec)
{
    static const char *const upper_bounds[] = {"maxReplica", "max_replica", "replicasMax", NULL};
    const char *key = NULL;
    json_t *target = NULL;
    json_object_foreach (spec, key, target) {
        scoped_text *kind = field_text(target, "name") ? target_kind(scanned, key, target) : NULL;
        if (!kind)
            continue;
        bool by_key = !strcasestr(key, "target");
        int64_t range =
            largest_count(spec, by_key ? (const char *const[]){"max", NULL} : upper_bounds);
        if (range || by_key || strcasestr(key, "scaleTarget"))
            db_run(scanned->db, sql_snapshot_found_autoscaler, ARG(kind, scanned->kind->id),
                   ARGS(object_meta, &scanned->meta), ARG(target_kind, kind),
                   ARG(target, field(target, "name")),
                   ARG(replicas, range ? range : UNSTATED_RANGE));
    }
}

/* The last two labels of a domain: operators mark claims under several names of one. */
static const char *vendor_of(const char *domain)
{
    for (const char *dot; (dot = strchr(domain, '.')) && strchr(dot + 1, '.');)
        domain = dot + 1;
    return domain;
}

void search_index_object(const struct scanned *scanned)
{
    static const char *const counts[] = {"replica",  "size",  "count",  "node",   "member",
                                         "instance", "shard", "server", "broker", NULL};
    json_t *spec = field(scanned->object, "spec");
    db_run(scanned->db, sql_snapshot_custom_object, ARG(kind, scanned->kind->id),
           ARGS(object_meta, &scanned->meta), ARG(vendor, vendor_of(scanned->kind->group)),
           ARG(members, largest_count(spec, counts)));
    index_autoscaler(scanned, spec);
}

void search_index_set(const struct scanned *scanned)
{
    const char *key = NULL;
    json_t *value = NULL;
    int64_t range = field_count(scanned->object, "spec.replicas", 1);
    const char *largest = NULL;
    json_object_foreach (field(scanned->object, "metadata.annotations"), key, value) {
        scoped_text *text = strcasestr(key, "replica") ? scalar_text(value) : NULL;
        char *end = NULL;
        long long count = text ? strtoll(text, &end, 10) : 0;
        if (end && !*end && count > range && count <= INT32_MAX) {
            range = count;
            largest = key;
        }
    }
    if (largest)
        db_run(scanned->db, sql_snapshot_annotated_range, ARGS(object_meta, &scanned->meta),
               ARG(key, largest), ARG(replicas, range));
}

/* Kubernetes' marks and those of deployment tools are on claims that nothing wants, too. */
static bool is_operators_mark(const struct catalogue *catalogue, const char *key,
                              const char *domain)
{
    if (!strchr(domain, '.') || text_equal(vendor_of(domain), "kubernetes.io") ||
        text_equal(vendor_of(domain), "k8s.io"))
        return false;
    for_each (glob, catalogue->ownership_marks)
        if (!text_starts_with(*glob, "*/") && glob_matches(*glob, key))
            return false;
    return true;
}

/* A catalogued platform says for itself what it holds, and a backup tool marks what it copies. */
static bool holds_without_naming(const struct catalogue *catalogue, const char *key,
                                 const char *domain)
{
    for (size_t i = 0; i < catalogue->count; i++)
        if (text_equal(vendor_of(catalogue->kinds[i].group), vendor_of(domain)))
            return false;
    return !has_any(key, (const char *const[]){"backup", "restore", "snapshot", NULL});
}

static void index_marks(const struct scanned *scanned, struct object_meta claim, json_t *marks,
                        bool are_labels)
{
    size_t count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (marks, key, value) {
        const char *slash = strchr(key, '/');
        const char *text = text_or(json_string_value(value), "");
        scoped_text *domain = allocated(strndup(key, slash ? (size_t)(slash - key) : 0));
        bool own = is_operators_mark(scanned->catalogue, key, domain);
        if ((own || (are_labels && *text && strstr(claim.name, text))) && count++ < MARK_LIMIT)
            db_run(scanned->db, sql_snapshot_claim_mark, ARGS(object_meta, &claim), ARG(key, key),
                   ARG(value, text), ARG(is_label, are_labels),
                   ARG(vendor, own ? vendor_of(domain) : NULL),
                   ARG(holds_alone, own && holds_without_naming(scanned->catalogue, key, domain)));
    }
}

/* It names another claim or volume, and not as the source of a copy. */
static bool shows_other_layer(const struct scanned *claim, const char *key, const char *value)
{
    static const char *const origins[] = {"backup", "restore",        "snapshot", "clone",
                                          "source", "kubernetes.io/", NULL};
    if (!*value || marks_include(key) || has_any(key, origins) ||
        text_equal(value, claim->meta.name) || text_equal(value, claim->meta.namespace) ||
        text_equal(value, claim->meta.uid) || field_is(claim->object, "spec.volumeName", value))
        return false;
    for_each (glob, claim->catalogue->layer_marks)
        if (glob_matches_caseless(*glob, key))
            return true;
    return text_starts_with(value, "pvc-") && text_find_uuid(value, strlen(value));
}

static void trace_layer_marks(const struct scanned *claim, const char *path, const char *noun)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (field(claim->object, path), key, value)
        if (shows_other_layer(claim, key, text_or(json_string_value(value), "")))
            db_run(claim->db, sql_trace_add_mark, ARG(uid, claim->meta.uid), ARG(mark, noun),
                   ARG(key, key));
}

void search_index_claim(const struct scanned *scanned)
{
    trace_layer_marks(scanned, "metadata.labels", "label");
    trace_layer_marks(scanned, "metadata.annotations", "annotation");
    index_marks(scanned, scanned->meta, field(scanned->object, "metadata.labels"), true);
    index_marks(scanned, scanned->meta, field(scanned->object, "metadata.annotations"), false);
}

void search_index_volume(const struct scanned *scanned)
{
    const struct quarantine_record *record = quarantine_record(scanned->pool, scanned->object);
    if (record && !field_is(scanned->object, "status.phase", "Bound") &&
        !marks_say_abandoned(record->labels, record->annotations)) {
        index_marks(scanned, record->claim, record->labels, true);
        index_marks(scanned, record->claim, record->annotations, false);
    }
}
