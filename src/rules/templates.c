/* template-violation: a jupyter-k8s Workspace against each constraint of its template. */
#include "rule.h"

enum { VIOLATION_LIMIT = 50, REQUIREMENT_LIMIT = 100, SHOWN_BYTES = 300 };

struct review {
    const struct object *workspace;
    json_t *spec;        /* with the template's defaults */
    const json_t *rules; /* the template's spec */
    json_t *violations;
    char *words; /* the same, for the message */
    long pattern_budget;
};

static void violate(struct review *review, const char *where, const char *value, const char *bound)
{
    if (json_array_size(review->violations) >= VIOLATION_LIMIT)
        return;
    scoped_text *place = text_printable(where, SHOWN_BYTES);
    scoped_text *is = text_printable(text_or(value, "empty"), SHOWN_BYTES);
    scoped_text *must_be = text_printable(bound, SHOWN_BYTES);
    json_array_append_new(review->violations,
                          json_pack("{ssssss}", "field", place, "value", is, "bound", must_be));
    text_append(&review->words, "; ", "%s is %s, but must be %s", place, is, must_be);
}

static void check_image(struct review *review)
{
    const char *image = field_string(review->spec, "image");
    scoped_json *allowed = json_array();
    json_array_extend(allowed, field(review->rules, "allowedImages"));
    if (json_array_size(allowed) == 0)
        json_array_append(allowed, field(review->rules, "defaultImage"));
    if (!*image || field_true(review->rules, "allowCustomImages") || array_has_text(allowed, image))
        return;
    scoped_text *list = array_join(allowed, ", ");
    scoped_text *bound = text_format("one of: %s", list);
    violate(review, "spec.image", image, bound);
}

static void check_between(struct review *review, const char *where, const json_t *value,
                          const json_t *minimum, const json_t *maximum)
{
    quantity amount = 0;
    quantity limit = 0;
    if (!quantity_from_json(value, &amount))
        return;
    bool low = quantity_from_json(minimum, &limit) && amount < limit;
    if (!low && !(quantity_from_json(maximum, &limit) && amount > limit))
        return;
    scoped_text *written = scalar_text(value);
    scoped_text *edge = scalar_text(low ? minimum : maximum);
    scoped_text *bound = text_format("%s %s", low ? "at least" : "at most", edge);
    violate(review, where, written, bound);
}

static void check_resources(struct review *review)
{
    static const char *const sides[] = {"requests", "limits"};
    const json_t *resources = field(review->spec, "resources");
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const char *resource = NULL;
        json_t *value = NULL;
        json_object_foreach (field(resources, sides[i]), resource, value) {
            const json_t *bounds =
                json_object_get(field(review->rules, "resourceBounds.resources"), resource);
            scoped_text *where = text_format("spec.resources.%s.%s", sides[i], resource);
            check_between(review, where, value, field(bounds, "min"), field(bounds, "max"));
            if (i == 1 && (text_equal(resource, "cpu") || text_equal(resource, "memory")))
                check_between(review, where, value,
                              json_object_get(field(resources, "requests"), resource), NULL);
        }
    }
}

static void check_storage(struct review *review)
{
    const json_t *size = field(review->spec, "storage.size");
    quantity bytes = 0;
    if (!quantity_from_json(size, &bytes) || bytes == 0)
        return;
    check_between(review, "spec.storage.size", size, field(review->rules, "primaryStorage.minSize"),
                  field(review->rules, "primaryStorage.maxSize"));
    const struct row *old = OBJECT_ROW(review->workspace, sql_check_old_spec);
    check_between(review, "spec.storage.size, which cannot shrink,", size,
                  field(FROM_COLUMN(object_spec, old, "old_spec")->body, "storage.size"), NULL);
}

static void check_volumes(struct review *review)
{
    json_t *volumes = field(review->spec, "volumes");
    if (json_array_size(volumes) > 0 &&
        json_is_false(field(review->rules, "allowSecondaryStorages"))) {
        scoped_text *count = text_format("%zu volume%s", json_array_size(volumes),
                                         text_plural((int64_t)json_array_size(volumes)));
        violate(review, "spec.volumes", count, "none (allowSecondaryStorages is false)");
    }
    for_each_item (volume, volumes) {
        const char *name = field_string(volume, "persistentVolumeClaimName");
        const struct row *row = object_claim_named(review->workspace, name);
        const struct claim_facts *claim = FROM_COLUMN(claim_facts, row, "facts");
        for_each (owner, claim->owners)
            if (text_equal(owner->kind, kind_jupyter_workspace.id) &&
                !text_equal(owner->name, review->workspace->meta.name))
                violate(review, "spec.volumes", name, "a PVC that no other Workspace owns");
    }
}

/* Only names are quoted: an init container may hold environment values. */
static void check_init_containers(struct review *review)
{
    json_t *containers = field(review->spec, "initContainers");
    if (json_array_size(containers) == 0 ||
        field_true(review->rules, "allowCustomInitContainers") ||
        json_equal(containers, field(review->rules, "defaultInitContainers")))
        return;
    scoped_json *names = json_array();
    for_each_item (container, containers)
        if (container_index < VIOLATION_LIMIT)
            json_array_append(names, field(container, "name"));
    scoped_text *list = array_join(names, ", ");
    violate(review, "spec.initContainers", list,
            "none, or exactly defaultInitContainers (allowCustomInitContainers is false)");
}

struct requirement_kind {
    const char *requirements;
    const char *base; /* entries that admission adds where they are missing */
    const char *name_key;
    const char *where;
    bool secret;
};

static void check_requirements(struct review *review, const struct requirement_kind *kind,
                               json_t *values)
{
    for_each_item (entry, field(review->rules, kind->base))
        if (!json_object_get(values, field_string(entry, kind->name_key)))
            json_object_set_new(values, field_string(entry, kind->name_key),
                                json_string(field_string(entry, "value")));
    for_each_item (requirement, field(review->rules, kind->requirements)) {
        const char *name = field_string(requirement, kind->name_key);
        const char *regex = field_string(requirement, "regex");
        const json_t *given = json_object_get(values, name);
        scoped_text *where = text_format("%s[%s]", kind->where, name);
        scoped_text *value = scalar_text(given);
        if (!given && field_true(requirement, "required"))
            violate(review, where, "missing", "set");
        enum pattern_result result =
            given && *regex && requirement_index < REQUIREMENT_LIMIT
                ? pattern_search(regex, text_or(value, ""), &review->pattern_budget)
                : PATTERN_MATCHES;
        scoped_text *bound =
            text_format("a match for %s%s", regex,
                        result == PATTERN_INVALID ? ", which is no valid pattern" : "");
        if (result == PATTERN_DIFFERS || result == PATTERN_INVALID)
            violate(review, where, kind->secret ? "a value that is not shown" : value, bound);
    }
}

static const struct requirement_kind label_kind = {"labelRequirements", "baseLabels", "key",
                                                   "metadata.labels", false};
static const struct requirement_kind variable_kind = {"envRequirements", "baseEnv", "name",
                                                      "spec.env", true};

static void check_labels_and_environment(struct review *review)
{
    scoped_json *labels = json_object();
    json_object_update(labels, review->workspace->spec.labels);
    check_requirements(review, &label_kind, labels);

    scoped_json *variables = json_object();
    for_each_item (variable, field(review->spec, "env"))
        json_object_set_new(variables, field_string(variable, "name"),
                            json_string(field_string(variable, "value")));
    check_requirements(review, &variable_kind, variables);
}

static void check_idle_shutdown(struct review *review)
{
    const json_t *policy = field(review->rules, "idleShutdownOverrides");
    const json_t *own = field(review->spec, "idleShutdown");
    const json_t *locked =
        json_is_false(field(policy, "allow")) ? field(review->rules, "defaultIdleShutdown") : NULL;
    if (locked && (field_true(own, "enabled") != field_true(locked, "enabled") ||
                   ((field(own, "detection") || field(locked, "detection")) &&
                    !json_equal(field(own, "detection"), field(locked, "detection")))))
        violate(review, "spec.idleShutdown", field_true(own, "enabled") ? "changed" : "disabled",
                "the template's defaultIdleShutdown, but for its timeout");
    const json_t *minimum = field(policy, "minIdleTimeoutInMinutes");
    const json_t *maximum = field(policy, "maxIdleTimeoutInMinutes");
    const json_t *pinned = field(locked, "idleTimeoutInMinutes");
    if (field_true(own, "enabled"))
        check_between(review, "spec.idleShutdown.idleTimeoutInMinutes",
                      field(own, "idleTimeoutInMinutes"), minimum ? minimum : pinned,
                      maximum ? maximum : pinned);
}

static void (*const checks[])(struct review *review) = {
    check_image,         check_resources,       check_storage,
    check_volumes,       check_init_containers, check_labels_and_environment,
    check_idle_shutdown,
};

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    struct object workspace = object_of(evaluation, row);
    struct template_search template = template_find(&workspace);
    scoped_json *violations = json_array();
    struct review review = {&workspace, template_apply_defaults(&workspace, template.rules),
                            template.rules, violations, .pattern_budget = PATTERN_BUDGET_STEPS};
    for (size_t i = 0; i < COUNT_OF(checks) && template.name; i++)
        checks[i](&review);
    scoped_text *words = review.words;
    if (!template.problem && !words)
        return;

    scoped_json *details = json_pack("{sO}", "violations", violations);
    set_text(details, "template", template.name);
    struct finding finding = {&workspace.kind, workspace.meta, .details = details};
    if (words) {
        finding.message =
            pool_format(row->pool, "it is outside template %s: %s", template.name, words);
        finding.advice = "Bring it within the template, or widen the template; until then its "
                         "owner cannot create or change it.";
    } else {
        finding.message = template.problem;
        finding.advice = "Name one template that exists in its own or the shared namespace.";
    }
    finding_add(evaluation, finding);
}

const struct rule rule_template_violation = {"template-violation",
                                             SEVERITY_WARNING,
                                             {&kind_jupyter_workspace, &kind_jupyter_template},
                                             sql_diagnosis_jupyter_workspaces,
                                             .examine = examine,
                                             .in_check = true};
