/* stuck-resize. */
#include "rule.h"

static const char *const qos_names[] = {[QOS_BEST_EFFORT] = "BestEffort",
                                        [QOS_BURSTABLE] = "Burstable",
                                        [QOS_GUARANTEED] = "Guaranteed"};

struct comparison {
    json_t *changes; /* {container, resource, wanted, actual} */
    char *words;     /* the same, for the message */
    json_t *patch;   /* the strategic merge patch that undoes them */
    char *obstacle;  /* why the server would refuse that patch */
};

static json_t *patched_side(json_t *patch, const struct container *container, const char *side)
{
    const char *list = container->init ? "initContainers" : "containers";
    json_t *spec = field(patch, "spec");
    if (!container->name) {
        scoped_json *own = json_pack("{s{s{}}}", "resources", side);
        json_object_update_recursive(spec, own);
        return field(field(spec, "resources"), side);
    }
    if (!field(spec, list))
        json_object_set_new(spec, list, json_array());
    json_t *last = json_array_get(field(spec, list), json_array_size(field(spec, list)) - 1);
    if (!field_is(last, "name", container->name)) {
        last = json_pack("{sss{}}", "name", container->name, "resources");
        json_array_append_new(field(spec, list), last);
    }
    if (!field(field(last, "resources"), side))
        json_object_set_new(field(last, "resources"), side, json_object());
    return field(field(last, "resources"), side);
}

static void compare(struct comparison *result, const struct container *wanted,
                    struct resources actual, bool limit, const char *resource)
{
    const char *side = limit ? "limits" : "requests";
    json_t *wish = field(limit ? wanted->resources.limits : wanted->resources.requests, resource);
    json_t *fact = field(limit ? actual.limits : actual.requests, resource);
    quantity wished = 0;
    quantity real = 0;
    if (!quantity_from_json(wish, &wished) || (quantity_from_json(fact, &real) && real == wished))
        return;
    struct short_text from = quantity_format(real, resource);
    struct short_text to = quantity_format(wished, resource);
    json_array_append_new(result->changes, json_pack("{ss?ss++ssss?}", "container", wanted->name,
                                                     "resource", side, ".", resource, "wanted",
                                                     to.text, "actual", fact ? from.text : NULL));
    scoped_text *whose =
        wanted->name ? text_format("container %s", wanted->name) : text_format("the pod");
    text_append(&result->words, ", ", "%s.%s of %s from %s to %s", side, resource, whose,
                fact ? from.text : "none", to.text);
    if (fact)
        set_text(patched_side(result->patch, wanted, side), resource, from.text);
    else if (!result->obstacle)
        result->obstacle = text_format("the resize added a %s %s to %s, and that cannot be removed",
                                       resource, limit ? "limit" : "request", whose);
}

static void compare_pods(struct comparison *result, struct pool *pool, const struct resize *resize)
{
    const struct pod_spec *wanted = FROM_JSON(pod_spec, pool, resize->wanted);
    const struct pod_spec *actual = FROM_JSON(pod_spec, pool, resize->actual);
    for (size_t i = 0; i < wanted->containers.count && i < actual->containers.count; i++) {
        for (int limit = 0; limit < 2; limit++) {
            struct resources real = actual->containers.items[i].resources;
            compare(result, &wanted->containers.items[i], real, limit, "cpu");
            compare(result, &wanted->containers.items[i], real, limit, "memory");
        }
    }
    for (int limit = 0; limit < 2; limit++) {
        compare(result, &(struct container){.resources = wanted->resources}, actual->resources,
                limit, "cpu");
        compare(result, &(struct container){.resources = wanted->resources}, actual->resources,
                limit, "memory");
    }
    if (result->obstacle)
        return;
    enum qos_class from = admission_qos_class(wanted);
    enum qos_class to = admission_qos_class(actual);
    if (resize->unreported.count > 0 || !result->words)
        result->obstacle = text_format("the pod's status does not show what to go back to");
    else if (from != to)
        result->obstacle = text_format("it would change the QoS class from %s to %s",
                                       qos_names[from], qos_names[to]);
}

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    struct object_meta pod = *FROM_ROW(object_meta, row);
    const struct resize *resize = FROM_COLUMN(resize, row, "resize");
    scoped_json *changes = json_array();
    scoped_json *patch = json_pack("{s{}}", "spec");
    struct comparison result = {.changes = changes, .patch = patch};
    compare_pods(&result, row->pool, resize);
    scoped_text *words = result.words;
    scoped_text *obstacle = result.obstacle;
    scoped_text *command =
        obstacle ? NULL : suggest_patch("pod", pod, "--subresource resize", patch);
    scoped_json *details =
        json_pack("{sssOsb}", "state", resize->state, "changes", changes, "revertible", !obstacle);
    struct revert revert = {.revert_obstacle = obstacle,
                            .revert_patch = obstacle ? NULL : patch,
                            .revert_command = command};
    TO_JSON(revert, &revert, details);

    bool in_error = text_equal(resize->state, "Error");
    scoped_text *message = text_format("its resize is %s", in_error ? "in error" : resize->state);
    if (words)
        text_append(&message, ": ", "%s", words);
    if (resize->message)
        text_append(&message, "; ", "%s", resize->message);
    const char *remedy =
        in_error ? "See the kubelet's message; or delete the pod, so that it is made again"
        : text_equal(resize->state, "Deferred")
            ? "Make room on its node, and the resize goes through by itself"
            : "Its node can never grant this, however much is freed: ask for less, or recreate the "
              "pod so that it goes to a larger node";
    scoped_text *advice = obstacle ? text_format("It cannot be reverted: %s. %s.", obstacle, remedy)
                                   : text_format("%s; or revert it: %s", remedy, command);
    struct finding finding = {&kind_pod,
                              pod,
                              .cause = in_error ? CAUSE_UNKNOWN : CAUSE_INSUFFICIENT_RESOURCES,
                              .message = message,
                              .advice = advice,
                              .details = details,
                              .since = resize->since,
                              .wait_seconds = evaluation->policy->resizes.stuck_after};
    finding_add(evaluation, finding);
}

const struct rule rule_stuck_resize = {
    "stuck-resize", SEVERITY_WARNING, {&kind_pod}, sql_diagnosis_resizes, .examine = examine};
