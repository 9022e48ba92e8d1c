#include "marks.h"

#include "clock.h"
#include "facts.h"
#include "field.h"
#include "path.h"
#include "quarantine.h"
#include "scope.h"
#include "sharing.h"
#include "text.h"

#include <string.h>

enum { SHOWN_VALUE_BYTES = 60 };

static void read_own_marks(json_t *facts, const json_t *claim)
{
    const json_t *warning = annotation_get(claim, MARK_DELETE_AFTER);
    set_text(facts, "deleteAfter", warning ? "unreadable" : NULL);
    facts_set_quoted(facts, "deleteAfter", warning);
    set_text(facts, "onlyByName",
             annotation_get(claim, MARK_ONLY_BY_NAME) ? "it is marked " MARK_ONLY_BY_NAME : NULL);
    facts_set_quoted(facts, "onlyByName", annotation_get(claim, MARK_ONLY_BY_NAME));
    facts_set_quoted(facts, "restoredClass", annotation_get(claim, MARK_CLASS));
    facts_set_quoted(facts, "formerOwner", annotation_get(claim, MARK_FORMER_OWNER));
}

/* Who else may set the replica count. Helm alone is not among them: it does not reconcile. */
static void read_count_owners(json_t *facts, const json_t *object)
{
    static const char *const gitops[][2] = {{"argocd.argoproj.io/tracking-id", "Argo CD"},
                                            {"argocd.argoproj.io/instance", "Argo CD"},
                                            {"kustomize.toolkit.fluxcd.io/name", "Flux"},
                                            {"helm.toolkit.fluxcd.io/name", "Flux"}};
    set_int(facts, "generation", field_int(object, "metadata.generation", 0));
    for (size_t i = 0; i < COUNT_OF(gitops); i++)
        if (label_get(object, gitops[i][0]) || annotation_get(object, gitops[i][0]))
            set_text(facts, "gitOps", gitops[i][1]);
    const char *manager =
        text_or(json_string_value(label_get(object, "app.kubernetes.io/managed-by")), "");
    /*
     * Argo CD 2 marks only with this label, and applies a chart without making it a Helm release.
     */
    if (label_get(object, "app.kubernetes.io/instance") &&
        !annotation_get(object, "meta.helm.sh/release-name") && !facts_controller(object) &&
        (!*manager || text_equal(manager, "Helm")))
        set_text(facts, "gitOps",
                 text_or(field_text(facts, "gitOps"),
                         "Argo CD, to go by the label app.kubernetes.io/instance,"));
    if (strcasestr(manager, "operator"))
        set_text(facts, "operator", manager);
    if (text_equal(json_string_value(label_get(object, "application")), "spilo"))
        set_text(facts, "operator", "application=spilo");
}

/* Whoever set a mark wanted the data, so a value that cannot be read protects it. */
static void read_keep(json_t *facts, const json_t *marks)
{
    const json_t *keep = json_object_get(marks, "stranded/keep");
    const json_t *until = json_object_get(marks, "stranded/keep-until");
    scoped_text *keep_text = scalar_text(keep);
    scoped_text *until_text = scalar_text(until);
    int64_t deadline = 0;
    if (until_text && time_parse_deadline(until_text, &deadline)) {
        if (deadline > field_int(facts, "keepUntil", 0))
            set_int(facts, "keepUntil", deadline);
    } else if (until) {
        scoped_text *shown = text_printable(text_or(until_text, ""), SHOWN_VALUE_BYTES);
        set_format(facts, "keep",
                   "stranded/keep-until: \"%s\", which is no date and so keeps it for good", shown);
    }
    if (keep && !text_equal(keep_text, "false")) {
        scoped_text *shown = text_printable(text_or(keep_text, ""), SHOWN_VALUE_BYTES);
        set_format(facts, "keep", "stranded/keep: \"%s\"", shown);
    }
}

static bool matches(const json_t *pattern, const json_t *value)
{
    scoped_text *glob = value ? scalar_text(pattern) : NULL;
    scoped_text *text = scalar_text(value);
    return glob && glob_matches(glob, text_or(text, ""));
}

static bool all_match(json_t *patterns, const json_t *values)
{
    const char *key = NULL;
    json_t *pattern = NULL;
    json_object_foreach (patterns, key, pattern)
        if (!matches(pattern, json_object_get(values, key)))
            return false;
    return true;
}

static bool bears_any(json_t *markers, const json_t *object)
{
    for_each_item (marker, markers)
        if (all_match(field(marker, "labels"), field(object, "metadata.labels")) &&
            all_match(field(marker, "annotations"), field(object, "metadata.annotations")) &&
            (!field(marker, "name") ||
             matches(field(marker, "name"), field(object, "metadata.name"))))
            return true;
    return false;
}

static void read_claim(json_t *facts, const struct catalogue *catalogue, json_t *claim)
{
    read_own_marks(facts, claim);
    for_each_item (entry, catalogue->marking) {
        if (bears_any(field(entry, "protects"), claim))
            set_text(facts, "protectedBy",
                     text_or(field_text(entry, "name"), "a configured platform"));
        set_flag(facts, "home", bears_any(field(entry, "homes"), claim));
        if (!field(facts, "creator"))
            facts_set_quoted(facts, "creator",
                             path_first(claim, field_text(entry, "claimCreator")));
    }
    for (size_t i = 0; i < catalogue->keep_mark_count; i++) {
        const struct keep_mark *mark = &catalogue->keep_marks[i];
        scoped_text *value = scalar_text(mark->is_label ? label_get(claim, mark->key)
                                                        : annotation_get(claim, mark->key));
        if (value && strcasestr(value, mark->value))
            set_format(facts, "keptByTool", "%s%s%s", mark->key, *mark->value ? ": " : "",
                       mark->value);
    }
}

static void add_home_names(json_t *facts, const json_t *entry)
{
    if (!field(entry, "homeNames"))
        return;
    if (!field(facts, "homeNames"))
        json_object_set_new(facts, "homeNames", json_array());
    json_array_extend(field(facts, "homeNames"), field(entry, "homeNames.patterns"));
}

static void read_namespace(json_t *facts, const struct catalogue *catalogue,
                           const json_t *namespace)
{
    set_flag(facts, "optedIn",
             text_equal(json_string_value(label_get(namespace, "stranded/clean")), "enabled"));
    facts_set_quoted(facts, "owner", annotation_get(namespace, "owner"));
    for_each_item (entry, catalogue->marking) {
        json_t *labels = field(entry, "homeNames.namespaceLabels");
        if (labels && all_match(labels, field(namespace, "metadata.labels")))
            add_home_names(facts, entry);
    }
    for_each_item (owner, field(namespace, "metadata.ownerReferences")) {
        const struct kind *kind = catalogue_kind_of(catalogue, owner);
        for_each_item (entry, kind ? kind->entries : NULL)
            add_home_names(facts, entry);
    }
}

void marks_read(json_t *facts, const struct catalogue *catalogue, const struct kind *kind,
                json_t *object)
{
    bool is_claim = text_equal(kind->id, "PersistentVolumeClaim");
    bool is_namespace = text_equal(kind->id, "Namespace");
    bool is_volume = text_equal(kind->id, "PersistentVolume");
    if (is_claim || is_namespace || is_volume) {
        read_keep(facts, field(object, "metadata.labels"));
        read_keep(facts, field(object, "metadata.annotations"));
    }
    if (is_claim)
        read_claim(facts, catalogue, object);
    if (is_namespace)
        read_namespace(facts, catalogue, object);
    if (is_volume) {
        json_object_set_new(facts, "storage", sharing_volume_facts(catalogue, object));
        set_flag(facts, "storageRoot", bears_any(catalogue->storage_roots, object));
    }
    if (text_equal(kind->id, "StorageClass.storage.k8s.io"))
        json_object_set_new(facts, "storage", sharing_class_facts(object));
    for_each_item (entry, kind->entries) {
        add_home_names(facts, entry);
        if (field(entry, "statefulSets") || text_equal(kind->id, "StatefulSet.apps"))
            read_count_owners(facts, object);
    }
}
