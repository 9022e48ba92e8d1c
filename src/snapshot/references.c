/* What an object refers to: claims, templates, PriorityClasses and the StatefulSets it scales. */
#include "embedded.h"
#include "facts.h"

enum {
    NAME_LIMIT_BYTES = 253,
    /* Each claim of a template counts again for each object that uses it. */
    LENT_CLAIM_LIMIT = 200,
    COUNTS_OF_A_SET_LIMIT = 10,
};

/* The object whose references are being recorded. Each of its rows starts from the layout. */
struct holder {
    const char *kind;
    struct object_meta meta;
    const char *who, *creator;
    json_t *pod; /* struct pod_use */

    const struct scanned *scanned;
    const char *place; /* JSON Pointer to where a rule about sets is being applied */
    bool controlled;
    json_t *repeats;
    json_t *names; /* of the claims that its entries have spoken of */
    size_t claim_count;
    const char *unreadable; /* the first reason why it cannot be understood */
};
static LAYOUT(holder, MEMBER(kind), INLINE(meta, object_meta), MEMBER(who), MEMBER(creator),
              MEMBER(pod));

static void note_mistyped(struct holder *holder, const char *path)
{
    if (!holder->unreadable)
        holder->unreadable = pool_format(
            holder->scanned->pool, "a value on the path %s has the wrong type or depth", path);
}

static void note_too_many(struct holder *holder, const char *what, int limit)
{
    if (!holder->unreadable)
        holder->unreadable =
            pool_format(holder->scanned->pool, "it names more than %d %s", limit, what);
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

/* NULL when the value names nothing. */
static char *value_after_prefix(const struct reference_rule *rule, const char *value)
{
    const char *prefix = text_or(rule->prefix, "");
    if (text_starts_with(value, prefix)) {
        value += strlen(prefix);
        return text_format("%.*s", (int)strcspn(value, *prefix ? "/" : ""), value);
    }
    for_each (exception, rule->except)
        if (text_starts_with(value, *exception))
            return NULL;
    return rule->otherwise ? text_format("%s", rule->otherwise) : NULL;
}

/* The names that a rule's path, prefix and template give in one context. */
static json_t *names_of(struct holder *holder, const struct reference_rule *rule, json_t *context)
{
    scoped_json *values =
        rule->path ? select_texts(holder, context, rule->path) : json_pack("[s]", "");
    scoped_text *template =
        text_replace(text_or(rule->template, "{value}"), "{name}", holder->meta.name);
    json_t *names = json_array();
    for_each_item (item, values) {
        scoped_text *value = value_after_prefix(rule, json_string_value(item));
        /* The search would take the name of a claim template for that of a claim. */
        if (value && rule->template && !rule->replicas)
            set_flag(holder->names, value, true);
        scoped_text *name = value ? text_replace(template, "{value}", value) : NULL;
        if (name && strlen(value) <= NAME_LIMIT_BYTES)
            json_array_append_new(names, json_string(name));
    }
    return names;
}

/* A name that ends in -{ordinal} stands for any ordinal, and is stored without that. */
static char *stem_of(const char *name, bool *numbered)
{
    *numbered = text_ends_with(name, "-{ordinal}");
    return allocated(strndup(name, strlen(name) - *numbered * strlen("-{ordinal}")));
}

/* Each row is joined with every claim that it fits, so repeats are counted, and kept out. */
static int64_t count_repeat(struct holder *holder, const char *key)
{
    int64_t count = json_integer_value(json_object_get(holder->repeats, key)) + 1;
    set_int(holder->repeats, key, count);
    return count;
}

/* Adds one row to claim_reference. A NULL namespace is the holder's; `verb` follows its name. */
static void add_claim_reference(struct holder *holder, const char *namespace, const char *claim,
                                enum holder_rank rank, const char *verb)
{
    const char *own = holder->meta.namespace;
    bool lends = holder->scanned->kind->lends;
    if (text_equal(namespace, "*") || strlen(text_or(namespace, "")) > NAME_LIMIT_BYTES ||
        strlen(claim) > 2UL * NAME_LIMIT_BYTES)
        return;
    if (strstr(claim, REDACTED) && !holder->unreadable)
        holder->unreadable = "the name of a PVC in it was redacted";
    set_flag(holder->names, claim, true);
    /* With no namespace to go by, a cluster-scoped object holds that name wherever it occurs. */
    namespace = text_or(namespace, *own || lends ? own : "*");
    scoped_text *key = text_format("%s/%s %s %s", namespace, claim, holder->who, verb);
    if (count_repeat(holder, key) > 1)
        return;
    if (lends && ++holder->claim_count > LENT_CLAIM_LIMIT) {
        note_too_many(holder, "claims", LENT_CLAIM_LIMIT);
        return;
    }
    bool elsewhere = *own && !text_equal(namespace, own);
    scoped_text *why = text_format("%s%s%s %s", holder->who, elsewhere ? " in namespace " : "",
                                   elsewhere ? own : "", verb);
    bool numbered = false;
    scoped_text *stem = stem_of(claim, &numbered);
    db_run(holder->scanned->db, sql_snapshot_claim_reference, ARG(claim_namespace, namespace),
           ARG(claim, stem), ARG(numbered, numbered), ARG(rank, (int)rank), ARG(why, why),
           ARGS(holder, holder));
}

static enum holder_rank rank_of(const struct holder *holder)
{
    if (holder->pod)
        return RANK_POD;
    if (!holder->scanned->kind->version)
        return RANK_PLATFORM;
    return holder->controlled ? RANK_GENERATED_WORKLOAD : RANK_WORKLOAD;
}

static void add_catalogued_claim(struct holder *holder, const char *namespace, const char *claim,
                                 bool home)
{
    add_claim_reference(holder, namespace, claim, home ? RANK_HOME : rank_of(holder),
                        home ? "names it as its home volume" : "names it");
}

/* Of the claim that has this spec, or will be made from it. */
static void record_sources(struct holder *holder, const json_t *spec, enum holder_rank rank,
                           const char *verb)
{
    static const char *const sources[] = {"dataSource", "dataSourceRef"};
    for (size_t i = 0; spec && i < COUNT_OF(sources); i++) {
        const json_t *source = field(spec, sources[i]);
        if (field_is(source, "kind", kind_claim.name))
            add_claim_reference(holder, field_text(source, "namespace"),
                                field_string(source, "name"), rank, verb);
        else if (field_is(source, "kind", kind_snapshot.name) && rank != RANK_MENTION)
            db_run(holder->scanned->db, sql_snapshot_restore_from, ARGS(holder, holder),
                   ARG(snapshot, field_string(source, "name")),
                   ARG(elsewhere, field_text(source, "namespace")));
    }
}

/* The volumes of a pod that reach data through no claim of their own. */
static void record_other_volumes(struct holder *holder, json_t *pod_spec)
{
    for_each_item (volume, field(pod_spec, "volumes"))
        record_sources(holder, field(volume, "ephemeral.volumeClaimTemplate.spec"),
                       holder->pod ? RANK_COPY : rank_of(holder),
                       "names it as the source of a volume");
    mounts_record(holder->scanned, pod_spec,
                  (struct mounter){holder->who, rank_of(holder), holder->pod});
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

static void record_pod_spec(struct holder *holder, const struct reference_rule *rule,
                            json_t *pod_spec, const char *namespace)
{
    const char *class = field_string(pod_spec, "priorityClassName");
    if (*class)
        db_run(holder->scanned->db, sql_snapshot_priority_class_reference, ARG(class, class),
               ARGS(holder, holder));
    scoped_json *homes = volumes_mounted_at(pod_spec, text_or(rule->home_at, ""));
    scoped_json *volumes = select_all(holder, pod_spec, "volumes[]");
    for_each_item (volume, volumes) {
        const char *claim = select_text(holder, volume, "persistentVolumeClaim.claimName");
        if (claim)
            add_catalogued_claim(holder, namespace, claim,
                                 rule->home ||
                                     json_object_get(homes, field_string(volume, "name")));
    }
    record_other_volumes(holder, pod_spec);
}

static void record_claims(struct holder *holder, const struct reference_rule *rule, json_t *context)
{
    const char *namespace = select_text(holder, context, rule->namespace);
    scoped_json *found = rule->pod_spec ? select_all(holder, context, rule->pod_spec)
                                        : names_of(holder, rule, context);
    for_each_item (item, found) {
        if (rule->pod_spec)
            record_pod_spec(holder, rule, item, namespace);
        else if (rule->only_blocks_purge)
            add_claim_reference(holder, namespace, json_string_value(item), RANK_MENTION,
                                "was made from it");
        else
            add_catalogued_claim(holder, namespace, json_string_value(item), rule->home);
    }
}

static void record_uses(struct holder *holder, const struct reference_rule *rule, json_t *context)
{
    const struct kind *used = catalogue_find(holder->scanned->catalogue, rule->group, rule->kind);
    const char *own =
        text_or(select_text(holder, context, rule->namespace), holder->meta.namespace);
    const char *const places[] = {used->cluster_scoped ? "" : own, rule->shared_namespace};
    scoped_json *names = names_of(holder, rule, context);
    for_each_item (name, names) {
        for (size_t i = 0; i < COUNT_OF(places) && places[i]; i++) {
            scoped_text *key =
                text_format("%s %s/%s", used->id, places[i], json_string_value(name));
            if (count_repeat(holder, key) == 1)
                db_run(holder->scanned->db, sql_snapshot_template_reference,
                       ARG(used_kind, used->id), ARG(used_namespace, places[i]), ARG(used, name),
                       ARGS(holder, holder));
        }
    }
}

static const char *demands_beside(struct pool *pool, json_t *context, const char *count_path)
{
    static const char *const keys[] = {"resources", "nodeSelector", "affinity", "tolerations",
                                       "topologySpreadConstraints"};
    const char *last = strrchr(count_path, '.');
    const json_t *parent =
        last ? field(context, pool_format(pool, "%.*s", (int)(last - count_path), count_path))
             : context;
    scoped_json *demands = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        set_copy(demands, keys[i], field(parent, keys[i]));
    return pool_take(pool, allocated(json_dumps(demands, JSON_COMPACT | JSON_SORT_KEYS)));
}

static void record_sets(struct holder *holder, const struct reference_rule *rule, json_t *context)
{
    scoped_json *counts = select_all(holder, context, rule->replicas);
    scoped_json *pointers = path_pointers(context, rule->replicas);
    json_t *count = json_array_get(counts, 0);
    if (count && !json_is_number(count))
        note_mistyped(holder, rule->replicas);
    scoped_text *path =
        text_format("%s%s%s", text_or(rule->each, ""), rule->each ? "." : "", rule->replicas);
    scoped_text *pointer =
        count ? text_format("%s%s", holder->place, json_string_value(json_array_get(pointers, 0)))
              : NULL;
    scoped_json *names = names_of(holder, rule, context);
    for_each_item (name, names) {
        bool numbered = false;
        scoped_text *stem = stem_of(json_string_value(name), &numbered);
        if (count_repeat(holder, json_string_value(name)) > COUNTS_OF_A_SET_LIMIT)
            note_too_many(holder, "counts for one StatefulSet", COUNTS_OF_A_SET_LIMIT);
        else
            db_run(holder->scanned->db, sql_snapshot_scaler, ARG(set_name, stem),
                   ARG(numbered, numbered), ARG(field, path),
                   ARG(replicas, json_is_number(count) ? count : NULL), ARG(pointer, pointer),
                   ARG(autoscaler, rule->autoscaler), ARG(revert, rule->revert),
                   ARG(count_in_template, rule->count_in_template),
                   ARG(scale_set_when, rule->scale_set_when), ARG(leaves, rule->leaves),
                   ARG(demands,
                       rule->revert ? demands_beside(holder->scanned->pool, context, path) : NULL),
                   ARGS(holder, holder));
    }
}

static void apply(struct holder *holder, const struct reference_rule *rule,
                  void (*record)(struct holder *, const struct reference_rule *, json_t *context))
{
    scoped_json *contexts = select_all(holder, holder->scanned->object, rule->each);
    scoped_json *places =
        rule->replicas ? path_pointers(holder->scanned->object, rule->each) : NULL;
    for_each_item (context, contexts) {
        holder->place = json_string_value(json_array_get(places, context_index));
        if ((!rule->when || path_condition_met(rule->when, context)) &&
            !path_condition_met(rule->unless, context))
            record(holder, rule, context);
    }
}

/* A date is text, or seconds or milliseconds since 1970. */
static void record_last_use(const struct scanned *scanned, const char *path)
{
    const json_t *date = path_first(scanned->object, path);
    int64_t at = value_number(date, time_of(json_string_value(date)));
    if (at > 0)
        db_run(scanned->db, sql_snapshot_last_use, ARG(uid, scanned->meta.uid),
               ARG(at, json_is_number(date) && at > UINT32_MAX ? at / 1000 : at));
}

/* An error that has no date is as old as its object. */
static void record_failure(const struct scanned *scanned, const char *path)
{
    const char *last = strrchr(path, '.');
    scoped_text *error = last ? text_format("%.*s", (int)(last - path), path) : NULL;
    int64_t at = time_of(json_string_value(path_first(scanned->object, path)));
    if (!at && error && strchr(error, '.') && path_is_valid(error) &&
        path_first(scanned->object, error))
        at = field_time(scanned->object, "metadata.creationTimestamp");
    if (at)
        db_run(scanned->db, sql_snapshot_failure, ARG(uid, scanned->meta.uid), ARG(at, at));
}

static void record_entry(struct holder *holder, const struct catalogue_entry *entry)
{
    const struct scanned *scanned = holder->scanned;
    const json_t *creator = path_first(scanned->object, entry->creator);
    holder->creator = text_or(value_quote(scanned->pool, creator), holder->creator);
    holder->creator = text_or(holder->creator, marks_contact(scanned));
    if (path_condition_met(entry->stopped, scanned->object))
        holder->who =
            pool_format(scanned->pool, "%s %s (stopped)", scanned->kind->name, holder->meta.name);
    for_each (path, entry->last_used)
        record_last_use(scanned, *path);
    if (entry->failed_at)
        record_failure(scanned, entry->failed_at);
    for_each (rule, entry->claims)
        apply(holder, rule, record_claims);
    for_each (rule, entry->uses)
        apply(holder, rule, record_uses);
    for_each (rule, entry->stateful_sets)
        apply(holder, rule, record_sets);
}

static void record_pod(struct holder *holder, json_t *pod)
{
    struct pod_use use = {.running = !field_is(pod, "status.phase", "Succeeded") &&
                                     !field_is(pod, "status.phase", "Failed"),
                          .controlled = facts_controller(pod),
                          .scheduled = facts_pod_scheduled(pod),
                          .leaving = field(pod, "metadata.deletionTimestamp")};
    holder->pod = pool_json(holder->scanned->pool, TO_JSON(pod_use, &use, NULL));
    scoped_json *volumes = select_all(holder, pod, "spec.volumes[]");
    for_each_item (volume, volumes) {
        scoped_text *ephemeral =
            field(volume, "ephemeral")
                ? text_format("%s-%s", holder->meta.name, field_string(volume, "name"))
                : NULL;
        const char *claim =
            text_or(ephemeral, select_text(holder, volume, "persistentVolumeClaim.claimName"));
        if (claim)
            add_claim_reference(holder, NULL, claim, RANK_POD,
                                use.running ? "uses it" : "has finished, but still names it");
    }
    record_other_volumes(holder, field(pod, "spec"));
}

static void record_claim_sources(struct holder *holder, const json_t *claim)
{
    /* A clone's finalizer tells nothing: the provisioner leaves it on the source for good. */
    static const char finalizer[] = "snapshot.storage.kubernetes.io/pvc-as-source-protection";
    const char *volume = field_string(claim, "spec.volumeName");
    if (*volume)
        db_run(holder->scanned->db, sql_snapshot_volume_request, ARG(volume, volume),
               ARGS(holder, holder));
    bool done = field_is(claim, "status.phase", "Bound");
    record_sources(holder, field(claim, "spec"), done ? RANK_MENTION : RANK_COPY,
                   done ? "was cloned from it" : "is being cloned from it");
    if (array_has_text(field(claim, "metadata.finalizers"), finalizer)) {
        holder->who = pool_format(holder->scanned->pool, "the finalizer %s", finalizer);
        add_claim_reference(holder, NULL, holder->meta.name, RANK_COPY,
                            "shows that a copy of it is under way");
    }
}

static void record_stateful_set(struct holder *holder, json_t *set)
{
    for_each_item (template, field(set, "spec.volumeClaimTemplates"))
        record_sources(holder, field(template, "spec"), rank_of(holder),
                       "names it as the source of a volume");
    /* The API server lets none of this through, but a dump can be edited. */
    json_decref(select_texts(holder, set, "spec.volumeClaimTemplates[].metadata.name"));
    if (field(set, "spec.replicas") && !json_is_number(field(set, "spec.replicas")))
        note_mistyped(holder, "spec.replicas");
}

void references_record(const struct scanned *scanned)
{
    const struct kind *kind = scanned->kind;
    scoped_text *who = text_format("%s %s", kind->name, scanned->meta.name);
    scoped_json *repeats = json_object();
    bool searched =
        !kind->version && !glob_matches_any(scanned->catalogue->search_ignore, kind->id);
    scoped_json *names = searched ? json_object() : NULL;
    struct holder holder = {.kind = kind->id,
                            .meta = scanned->meta,
                            .who = who,
                            .scanned = scanned,
                            .controlled = facts_controller(scanned->object),
                            .repeats = repeats,
                            .names = names};
    for_each (entry, kind->entries)
        record_entry(&holder, entry);
    if (kind_is(kind, &kind_pod))
        record_pod(&holder, scanned->object);
    else if (kind_is(kind, &kind_claim))
        record_claim_sources(&holder, scanned->object);
    else if (kind_is(kind, &kind_stateful_set))
        record_stateful_set(&holder, scanned->object);
    else if (searched && !holder.unreadable)
        search_object(scanned, names);
    if (!kind->version || kind_is(kind, &kind_stateful_set) || json_object_size(repeats) > 0)
        dormancy_record(scanned);
    if (holder.unreadable) {
        scoped_text *why = text_format("%s cannot be understood (%s)", who, holder.unreadable);
        db_run(scanned->db, sql_snapshot_unreadable_object, ARG(why, why), ARGS(holder, &holder));
    }
}
