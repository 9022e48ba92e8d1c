/* What labels, annotations and names say about an object. */
#include "facts.h"

enum { STORED_LABEL_LIMIT = 100 };

bool marks_keep(const struct object_facts *facts, int64_t now)
{
    return facts->keep || facts->keep_until >= now;
}

bool marks_match_any(struct markers markers, const json_t *object)
{
    const json_t *metadata = markers.count > 0 ? field(object, "metadata") : NULL;
    for_each (marker, markers)
        if ((!marker->labels || patterns_match(marker->labels, field(metadata, "labels"))) &&
            (!marker->annotations ||
             patterns_match(marker->annotations, field(metadata, "annotations"))) &&
            (!marker->name || glob_matches(marker->name, field_string(metadata, "name"))))
            return true;
    return false;
}

struct hub_marks marks_of_hub(struct pool *pool, const json_t *labels, const json_t *annotations)
{
    static const char key[] = "hub.jupyter.org/username";
    return (struct hub_marks){value_quote(pool, json_object_get(annotations, key)),
                              value_quote(pool, json_object_get(labels, key))};
}

const char *marks_contact(const struct scanned *scanned)
{
    const char *contact = NULL;
    for_each (key, scanned->catalogue->contact_keys)
        if (!contact)
            contact = text_or(value_quote(scanned->pool, annotation_get(scanned->object, *key)),
                              value_quote(scanned->pool, label_get(scanned->object, *key)));
    return contact;
}

/* The claims of a chart's StatefulSet have only its labels. */
static const json_t *helm_release(const json_t *claim)
{
    const json_t *named = annotation_get(claim, "meta.helm.sh/release-name");
    if (!named &&
        text_equal(json_string_value(label_get(claim, "app.kubernetes.io/managed-by")), "Helm"))
        named = label_get(claim, "app.kubernetes.io/instance");
    if (!named && text_equal(json_string_value(label_get(claim, "heritage")), "Helm"))
        named = label_get(claim, "release");
    return named;
}

const char *marks_kept_by_tool(const struct scanned *scanned, const json_t *labels,
                               const json_t *annotations)
{
    for_each (mark, scanned->catalogue->keep_marks) {
        scoped_text *value =
            scalar_text(json_object_get(mark->is_label ? labels : annotations, mark->key));
        if (value && strcasestr(value, mark->value))
            return pool_format(scanned->pool, "%s%s%s", mark->key, *mark->value ? ": " : "",
                               mark->value);
    }
    return NULL;
}

void marks_of_platforms(const struct scanned *scanned, struct claim_facts *facts)
{
    struct pool *pool = scanned->pool;
    json_t *claim = scanned->object;
    facts->hub =
        marks_of_hub(pool, field(claim, "metadata.labels"), field(claim, "metadata.annotations"));
    for_each (entry, scanned->catalogue->marking) {
        if (marks_match_any(entry->protects, claim)) {
            facts->protected_twice |= facts->protected_by != NULL;
            facts->protected_by = text_or(entry->name, "a configured platform");
        }
        facts->home |= marks_match_any(entry->homes, claim);
        if (!facts->creator)
            facts->creator = value_quote(pool, path_first(claim, entry->claim_creator));
    }
    facts->creator = text_or(facts->creator, marks_contact(scanned));
    facts->helm_release = value_quote(pool, helm_release(claim));
    facts->kept_by_tool = marks_kept_by_tool(scanned, field(claim, "metadata.labels"),
                                             field(claim, "metadata.annotations"));
}

/* Who else may set the replica count, or make a claim again. Helm alone is not among them: it does
 * not reconcile. */
static void read_count_owners(struct object_facts *facts, const struct scanned *scanned)
{
    const json_t *object = scanned->object;
    const char *manager =
        text_or(json_string_value(label_get(object, "app.kubernetes.io/managed-by")), "");
    bool is_unclaimed = !annotation_get(object, "meta.helm.sh/release-name") &&
                        !facts_controller(object) && (!*manager || text_equal(manager, "Helm"));
    if (!kind_is(scanned->kind, &kind_claim))
        facts->generation = KNOWN(field_int(object, "metadata.generation", 0));
    if (strcasestr(manager, "operator"))
        facts->operator= manager;
    for_each (entry, scanned->catalogue->counting) {
        const char *name = text_or(entry->name, "a configured platform");
        if (marks_match_any(entry->deploys, object))
            facts->git_ops = name;
        if (!facts->git_ops && is_unclaimed && marks_match_any(entry->may_deploy, object))
            facts->git_ops = pool_format(
                scanned->pool, "%s, judging by the label %s,", name,
                text_or(json_object_iter_key(json_object_iter(entry->may_deploy.items->labels)),
                        "that it has"));
        if (marks_match_any(entry->operates, object))
            facts->operator= name;
    }
}

static void add_home_names(struct object_facts *facts, struct pool *pool,
                           const struct catalogue_entry *entry)
{
    for_each (pattern, entry->home_names.patterns)
        *list_add(pool, facts->home_names) = *pattern;
}

/* A platform's namespace is known by its labels, or by its owner. */
static void read_platform_namespace(struct object_facts *facts, const struct scanned *namespace)
{
    for_each (entry, namespace->catalogue->marking) {
        json_t *labels = entry->home_names.namespace_labels;
        if (labels && patterns_match(labels, field(namespace->object, "metadata.labels")))
            add_home_names(facts, namespace->pool, entry);
    }
    for_each_item (owner, field(namespace->object, "metadata.ownerReferences")) {
        const struct kind *kind = catalogue_kind_of(namespace->catalogue, owner);
        for (size_t i = 0; kind && i < kind->entries.count; i++)
            add_home_names(facts, namespace->pool, &kind->entries.items[i]);
    }
}

static bool is_policy_label(const struct catalogue *catalogue, const char *key)
{
    for_each (label, catalogue->policy_labels)
        if (strcasecmp(*label, key) == 0)
            return true;
    return false;
}

/* A volume in quarantine has the labels of its claim. */
static json_t *labels_to_store(const struct scanned *scanned, size_t limit)
{
    const struct quarantine_record *record =
        kind_is(scanned->kind, &kind_volume) || kind_is(scanned->kind, &kind_content)
            ? quarantine_record(scanned->pool, scanned->object)
            : NULL;
    json_t *labels = record ? record->labels : field(scanned->object, "metadata.labels");
    json_t *stored = pool_json(scanned->pool, json_object());
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (labels, key, value)
        if (json_object_size(stored) < limit || is_policy_label(scanned->catalogue, key))
            json_object_set_new(stored, key,
                                json_string(text_or(value_quote(scanned->pool, value), "")));
    return stored;
}

struct object_facts marks_of_object(const struct scanned *scanned)
{
    const struct kind *kind = scanned->kind;
    struct object_facts facts = {0};
    bool bears_marks = kind_is(kind, &kind_claim) || kind_is(kind, &kind_namespace) ||
                       kind_is(kind, &kind_volume) || kind_is(kind, &kind_snapshot) ||
                       kind_is(kind, &kind_content);
    if (bears_marks || (scanned->catalogue->policy_labels.count > 0 && !kind_is(kind, &kind_pod)))
        facts.labels = labels_to_store(scanned, bears_marks ? STORED_LABEL_LIMIT : 0);
    if (bears_marks)
        marks_read_keep(scanned->pool, scanned->object, &facts.keep, &facts.keep_until);
    if (kind_is(kind, &kind_claim))
        read_count_owners(&facts, scanned);
    if (kind_is(kind, &kind_namespace))
        read_platform_namespace(&facts, scanned);
    for_each (entry, kind->entries) {
        facts.stopped |= path_condition_met(entry->stopped, scanned->object);
        add_home_names(&facts, scanned->pool, entry);
        if (entry->stateful_sets.count || kind_is(kind, &kind_stateful_set) ||
            kind_is(kind, &kind_deployment))
            read_count_owners(&facts, scanned);
    }
    return facts;
}
