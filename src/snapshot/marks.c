#include "marks.h"

#include "clock.h"
#include "facts.h"
#include "field.h"
#include "path.h"
#include "text.h"

#include <fnmatch.h>
#include <string.h>

enum { SHOWN_VALUE_BYTES = 60 };

static const struct {
    const char *annotation;
    const char *word;
} other_tools_marks[] = {
    {"helm.sh/resource-policy", "keep"},
    {"argocd.argoproj.io/sync-options", "Delete=false"},
    {"argocd.argoproj.io/sync-options", "Prune=false"},
};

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
    return glob && fnmatch(glob, text_or(text, ""), 0) == 0;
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
    for_each_item (entry, catalogue->entries) {
        if (bears_any(field(entry, "protects"), claim))
            set_text(facts, "protectedBy",
                     text_or(field_text(entry, "name"), "a configured platform"));
        set_flag(facts, "home", bears_any(field(entry, "homes"), claim));
        if (!field(facts, "creator"))
            facts_set_quoted(facts, "creator",
                             path_first(claim, field_text(entry, "claimCreator")));
    }
    for (size_t i = 0; i < COUNT_OF(other_tools_marks); i++) {
        const char *annotation = other_tools_marks[i].annotation;
        const char *value = text_or(json_string_value(annotation_get(claim, annotation)), "");
        if (strcasestr(value, other_tools_marks[i].word))
            set_format(facts, "keptByTool", "%s: %s", annotation, other_tools_marks[i].word);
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
    facts_set_quoted(facts, "owner", annotation_get(namespace, "owner"));
    for_each_item (entry, catalogue->entries) {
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
    if (is_claim || is_namespace) {
        read_keep(facts, field(object, "metadata.labels"));
        read_keep(facts, field(object, "metadata.annotations"));
    }
    if (is_claim)
        read_claim(facts, catalogue, object);
    if (is_namespace)
        read_namespace(facts, catalogue, object);
    for_each_item (entry, kind->entries)
        add_home_names(facts, entry);
}
