#include "references.h"

#include "embedded.h"
#include "facts.h"
#include "field.h"
#include "path.h"
#include "text.h"

#include <string.h>

enum {
    NAME_LIMIT_BYTES = 253,
    /* Each claim of a template counts again for each object that uses it. */
    LENT_CLAIM_LIMIT = 200,
    COUNTS_OF_A_SET_LIMIT = 10,
};

struct holder {
    struct intake *intake;
    const struct kind *kind;
    json_t *object;
    json_t *row; /* the holder's columns, which each of its references starts from */
    const char *namespace;
    const char *name;
    const char *place; /* JSON Pointer to where a rule about sets is being applied */
    json_t *named;
    size_t claim_count;
    char *doubt; /* the first reason why it cannot be understood */
};

static void note_mistyped(struct holder *holder, const char *path)
{
    if (!holder->doubt)
        holder->doubt = text_format("a value on the path %s has the wrong type or depth", path);
}

static json_t *select_all(struct holder *holder, json_t *context, const char *path)
{
    bool mistyped = false;
    json_t *found = path_select(context, path, &mistyped);
    if (mistyped)
        note_mistyped(holder, path);
    return found;
}

static json_t *select_texts(struct holder *holder, json_t *context, const char *path)
{
    scoped_json *found = path ? select_all(holder, context, path) : NULL;
    json_t *texts = json_array();
    for_each_item (value, found) {
        if (json_string_length(value) > 0)
            json_array_append(texts, value);
        else if (!json_is_string(value) && !strstr(text_or(path, ""), "**"))
            note_mistyped(holder, path);
    }
    return texts;
}

static const char *select_text(struct holder *holder, json_t *context, const char *path)
{
    scoped_json *texts = select_texts(holder, context, path);
    return json_string_value(json_array_get(texts, 0));
}

static bool applies(const json_t *rule, json_t *context)
{
    return (!field(rule, "when") || path_condition_met(field(rule, "when"), context)) &&
           !path_condition_met(field(rule, "unless"), context);
}

/* NULL when the value names nothing. */
static char *value_after_prefix(const json_t *rule, const char *value)
{
    const char *prefix = field_string(rule, "prefix");
    if (text_starts_with(value, prefix)) {
        value += strlen(prefix);
        return text_format("%.*s", (int)strcspn(value, *prefix ? "/" : ""), value);
    }
    for_each_item (exception, field(rule, "except"))
        if (text_starts_with(value, json_string_value(exception)))
            return NULL;
    return scalar_text(field(rule, "otherwise"));
}

/* The names that a rule's path, prefix and template give in one context. */
static json_t *names_of(struct holder *holder, const json_t *rule, json_t *context)
{
    const char *path = field_text(rule, "path");
    scoped_json *values = path ? select_texts(holder, context, path) : json_pack("[s]", "");
    scoped_text *template =
        text_replace(text_or(field_text(rule, "template"), "{value}"), "{name}", holder->name);
    json_t *names = json_array();
    for_each_item (item, values) {
        scoped_text *value = value_after_prefix(rule, json_string_value(item));
        scoped_text *name = value ? text_replace(template, "{value}", value) : NULL;
        if (name && strlen(value) <= NAME_LIMIT_BYTES)
            json_array_append_new(names, json_string(name));
    }
    return names;
}

static json_t *reference_to(const struct holder *holder, const char *namespace, const char *name)
{
    bool numbered = text_ends_with(name, "-{ordinal}");
    json_t *row = json_copy(holder->row);
    json_object_set_new(row, "namespace", json_string(namespace));
    json_object_set_new(row, "name",
                        json_stringn(name, strlen(name) - numbered * strlen("-{ordinal}")));
    set_int(row, "numbered", numbered);
    return row;
}

static void set_doubt(struct holder *holder, const char *what, int limit)
{
    if (!holder->doubt)
        holder->doubt = text_format("it names more than %d %s", limit, what);
}

/* Each row is joined with every claim that it fits, so repeats are counted, and kept out. */
static int64_t count_naming(struct holder *holder, const char *key)
{
    int64_t count = json_integer_value(json_object_get(holder->named, key)) + 1;
    set_int(holder->named, key, count);
    return count;
}

static void name_claim(struct holder *holder, const char *named_namespace, const char *claim,
                       enum holder_rank rank, const char *verb)
{
    /* With no namespace to go by, a cluster-scoped object holds that name wherever it occurs. */
    const char *namespace = text_or(
        named_namespace, *holder->namespace || holder->kind->lends ? holder->namespace : "*");
    scoped_text *key =
        text_format("%s/%s %s %s", namespace, claim, field_string(holder->row, "who"), verb);
    if (text_equal(named_namespace, "*") || count_naming(holder, key) > 1)
        return;
    if (holder->kind->lends && ++holder->claim_count > LENT_CLAIM_LIMIT) {
        set_doubt(holder, "claims", LENT_CLAIM_LIMIT);
        return;
    }
    scoped_json *row = reference_to(holder, namespace, claim);
    bool elsewhere = *holder->namespace && !text_equal(namespace, holder->namespace);
    set_int(row, "rank", rank);
    set_format(row, "why", "%s%s%s %s", field_string(row, "who"), elsewhere ? " in namespace " : "",
               elsewhere ? holder->namespace : "", verb);
    db_run(holder->intake->db, sql_intake_naming, row);
}

static void name_claim_by_rule(struct holder *holder, const char *namespace, const char *claim,
                               bool home)
{
    if (home)
        name_claim(holder, namespace, claim, RANK_HOME, "names it as its home volume");
    else if (!holder->kind->version)
        name_claim(holder, namespace, claim, RANK_PLATFORM, "names it");
    else
        name_claim(holder, namespace, claim,
                   facts_controller(holder->object) ? RANK_GENERATED_WORKLOAD : RANK_WORKLOAD,
                   "names it");
}

/* Volume names that some container mounts at `folder`, as keys. */
static json_t *volumes_mounted_at(const json_t *pod_spec, const char *folder)
{
    json_t *names = json_object();
    scoped_text *with_slash = text_format("%s/", folder);
    for_each_item (container, *folder ? field(pod_spec, "containers") : NULL)
        for_each_item (mount, field(container, "volumeMounts"))
            set_flag(names, field_string(mount, "name"),
                     field_is(mount, "mountPath", folder) ||
                         field_is(mount, "mountPath", with_slash));
    return names;
}

static void record_pod_spec(struct holder *holder, const json_t *rule, json_t *pod_spec,
                            const char *namespace)
{
    if (*field_string(pod_spec, "priorityClassName")) {
        scoped_json *row = reference_to(holder, "", field_string(pod_spec, "priorityClassName"));
        db_run(holder->intake->db, sql_intake_template_class, row);
    }
    scoped_json *homes = volumes_mounted_at(pod_spec, field_string(rule, "homeAt"));
    scoped_json *volumes = select_all(holder, pod_spec, "volumes[]");
    for_each_item (volume, volumes) {
        const char *claim = select_text(holder, volume, "persistentVolumeClaim.claimName");
        if (claim)
            name_claim_by_rule(holder, namespace, claim,
                               field_true(rule, "home") ||
                                   json_object_get(homes, field_string(volume, "name")));
    }
}

static void record_claims(struct holder *holder, const json_t *rule, json_t *context)
{
    const char *namespace = select_text(holder, context, field_text(rule, "namespace"));
    if (field(rule, "podSpec")) {
        scoped_json *pod_specs = select_all(holder, context, field_text(rule, "podSpec"));
        for_each_item (pod_spec, pod_specs)
            record_pod_spec(holder, rule, pod_spec, namespace);
        return;
    }
    scoped_json *names = names_of(holder, rule, context);
    for_each_item (name, names) {
        if (field_true(rule, "onlyBlocksPurge"))
            name_claim(holder, namespace, json_string_value(name), RANK_MENTION,
                       "was made from it");
        else
            name_claim_by_rule(holder, namespace, json_string_value(name),
                               field_true(rule, "home"));
    }
}

static void record_uses(struct holder *holder, const json_t *rule, json_t *context)
{
    const struct kind *used = catalogue_find(holder->intake->catalogue, field_string(rule, "group"),
                                             field_string(rule, "kind"));
    const char *named = select_text(holder, context, field_text(rule, "namespace"));
    const char *const places[] = {used->cluster_scoped ? "" : text_or(named, holder->namespace),
                                  field_text(rule, "sharedNamespace")};
    scoped_json *names = names_of(holder, rule, context);
    for_each_item (name, names) {
        for (size_t i = 0; i < COUNT_OF(places) && places[i]; i++) {
            scoped_json *row = reference_to(holder, places[i], json_string_value(name));
            scoped_text *key =
                text_format("%s %s/%s", used->id, places[i], json_string_value(name));
            set_text(row, "used_kind", used->id);
            if (count_naming(holder, key) == 1)
                db_run(holder->intake->db, sql_intake_usage, row);
        }
    }
}

static void record_sets(struct holder *holder, const json_t *rule, json_t *context)
{
    const char *path = field_text(rule, "replicas");
    scoped_json *counts = select_all(holder, context, path);
    scoped_json *pointers = path_pointers(context, path);
    json_t *count = json_array_get(counts, 0);
    if (count && !json_is_number(count))
        note_mistyped(holder, path);
    scoped_json *names = names_of(holder, rule, context);
    for_each_item (name, names) {
        if (count_naming(holder, json_string_value(name)) > COUNTS_OF_A_SET_LIMIT) {
            set_doubt(holder, "counts for one StatefulSet", COUNTS_OF_A_SET_LIMIT);
            continue;
        }
        scoped_json *row = reference_to(holder, holder->namespace, json_string_value(name));
        set_format(row, "field", "%s%s%s", field_string(rule, "each"),
                   field(rule, "each") ? "." : "", path);
        set_copy(row, "replicas", json_is_number(count) ? count : NULL);
        if (count)
            set_format(row, "pointer", "%s%s", holder->place,
                       json_string_value(json_array_get(pointers, 0)));
        set_flag(row, "revert", field_true(rule, "revert"));
        set_flag(row, "autoscaler", field_true(rule, "autoscaler"));
        db_run(holder->intake->db, sql_intake_driver, row);
    }
}

static void record_entry(struct holder *holder, const json_t *entry)
{
    static const struct {
        const char *key;
        void (*record)(struct holder *holder, const json_t *rule, json_t *context);
    } parts[] = {{"claims", record_claims}, {"uses", record_uses}, {"statefulSets", record_sets}};

    facts_set_quoted(holder->row, "creator",
                     path_first(holder->object, field_text(entry, "creator")));
    if (path_condition_met(field(entry, "stopped"), holder->object))
        set_format(holder->row, "who", "%s %s (stopped)", holder->kind->name, holder->name);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for_each_item (rule, field(entry, parts[i].key)) {
            const char *each = field_text(rule, "each");
            scoped_json *contexts = select_all(holder, holder->object, each);
            scoped_json *places =
                field(rule, "replicas") ? path_pointers(holder->object, each) : NULL;
            for_each_item (context, contexts) {
                holder->place = json_string_value(json_array_get(places, context_index));
                if (applies(rule, context))
                    parts[i].record(holder, rule, context);
            }
        }
    }
}

static void record_pod(struct holder *holder)
{
    const json_t *pod = holder->object;
    bool running =
        !field_is(pod, "status.phase", "Succeeded") && !field_is(pod, "status.phase", "Failed");
    json_object_set_new(holder->row, "pod",
                        json_pack("{sbsbsbsb}", "running", running, "controlled",
                                  facts_controller(pod) != NULL, "scheduled",
                                  facts_pod_scheduled(pod), "leaving",
                                  field(pod, "metadata.deletionTimestamp") != NULL));
    scoped_json *volumes = select_all(holder, holder->object, "spec.volumes[]");
    for_each_item (volume, volumes) {
        scoped_text *ephemeral =
            field(volume, "ephemeral")
                ? text_format("%s-%s", holder->name, field_string(volume, "name"))
                : NULL;
        const char *claim =
            text_or(ephemeral, select_text(holder, volume, "persistentVolumeClaim.claimName"));
        if (claim)
            name_claim(holder, NULL, claim, RANK_POD,
                       running ? "uses it" : "has finished, but still names it");
    }
    json_object_del(holder->row, "pod");
}

static void record_claim_sources(struct holder *holder)
{
    static const char *const sources[] = {"spec.dataSource", "spec.dataSourceRef"};
    static const char *const finalizers[] = {
        "snapshot.storage.kubernetes.io/pvc-as-source-protection",
        "provisioner.storage.kubernetes.io/cloning-protection"};
    const json_t *claim = holder->object;
    set_text(holder->row, "volume", field_text(claim, "spec.volumeName"));
    if (field(holder->row, "volume"))
        db_run(holder->intake->db, sql_intake_volume_request, holder->row);
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        bool done = field_is(claim, "status.phase", "Bound");
        const json_t *source = field(claim, sources[i]);
        if (field_is(source, "kind", "PersistentVolumeClaim"))
            name_claim(holder, field_text(source, "namespace"), field_string(source, "name"),
                       done ? RANK_MENTION : RANK_COPY,
                       done ? "was cloned from it" : "is being cloned from it");
    }
    for (size_t i = 0; i < COUNT_OF(finalizers); i++) {
        if (array_has_text(field(claim, "metadata.finalizers"), finalizers[i])) {
            set_format(holder->row, "who", "the finalizer %s", finalizers[i]);
            name_claim(holder, NULL, holder->name, RANK_COPY,
                       "shows that a copy of it is under way");
        }
    }
}

/* The API server lets none of this through, but a dump can be edited. */
static void check_stateful_set(struct holder *holder)
{
    json_decref(select_texts(holder, holder->object, "spec.volumeClaimTemplates[].metadata.name"));
    const json_t *replicas = field(holder->object, "spec.replicas");
    if (replicas && !json_is_number(replicas))
        note_mistyped(holder, "spec.replicas");
}

void references_record(struct intake *intake, const struct kind *kind, json_t *object,
                       const json_t *identity)
{
    scoped_json *named = json_object();
    struct holder holder = {.intake = intake,
                            .named = named,
                            .kind = kind,
                            .object = object,
                            .namespace = field_string(identity, "namespace"),
                            .name = field_string(identity, "name")};
    scoped_json *row =
        json_pack("{ssssssss}", "kind", kind->id, "holder_namespace", holder.namespace, "holder",
                  holder.name, "uid", field_string(identity, "uid"));
    holder.row = row;
    set_format(row, "who", "%s %s", kind->name, holder.name);
    for_each_item (entry, kind->entries)
        record_entry(&holder, entry);
    if (text_equal(kind->id, "Pod"))
        record_pod(&holder);
    else if (text_equal(kind->id, "PersistentVolumeClaim"))
        record_claim_sources(&holder);
    else if (text_equal(kind->id, "StatefulSet.apps"))
        check_stateful_set(&holder);

    scoped_text *doubt = holder.doubt;
    if (doubt) {
        set_format(row, "why", "%s %s cannot be understood (%s)", kind->name, holder.name, doubt);
        db_run(intake->db, sql_intake_doubt, row);
    }
}
