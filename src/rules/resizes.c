/* stuck-resize. */
#include "rules.h"

#include "admission.h"
#include "embedded.h"
#include "field.h"
#include "suggest.h"
#include "text.h"

struct comparison {
    json_t *changes; /* {container, resource, wanted, actual} */
    json_t *patch;   /* the strategic merge patch that undoes them */
    char *obstacle;  /* why the server would refuse that patch */
};

static json_t *patched_side(json_t *patch, const json_t *container, const char *side)
{
    const char *list = field(container, "init") ? "initContainers" : "containers";
    json_t *spec = field(patch, "spec");
    if (!field(spec, list))
        json_object_set_new(spec, list, json_array());
    json_t *last = json_array_get(field(spec, list), json_array_size(field(spec, list)) - 1);
    if (!field_is(last, "name", field_text(container, "name"))) {
        last = json_pack("{sOs{}}", "name", field(container, "name"), "resources");
        json_array_append_new(field(spec, list), last);
    }
    if (!field(field(last, "resources"), side))
        json_object_set_new(field(last, "resources"), side, json_object());
    return field(field(last, "resources"), side);
}

static void compare(struct comparison *result, const json_t *wanted, const json_t *actual,
                    const char *side, const char *resource)
{
    json_t *wish = field(field(wanted, side), resource);
    json_t *fact = field(field(actual, side), resource);
    quantity wished = 0;
    quantity real = 0;
    if (!quantity_from_json(wish, &wished) || (quantity_from_json(fact, &real) && real == wished))
        return;
    json_t *change = json_pack("{sO}", "container", field(wanted, "name"));
    set_format(change, "resource", "%s.%s", side, resource);
    set_text(change, "wanted", quantity_format(wished, resource).text);
    json_object_set_new(change, "actual",
                        fact ? json_string(quantity_format(real, resource).text) : json_null());
    json_array_append_new(result->changes, change);
    if (fact)
        json_object_set(patched_side(result->patch, wanted, side), resource,
                        field(change, "actual"));
    else if (!result->obstacle)
        result->obstacle = text_format(
            "the resize added a %s %s to container %s, and that cannot be removed", resource,
            text_equal(side, "limits") ? "limit" : "request", field_string(wanted, "name"));
}

static void compare_pods(struct comparison *result, const json_t *resize)
{
    static const char *const amounts[][2] = {
        {"requests", "cpu"}, {"requests", "memory"}, {"limits", "cpu"}, {"limits", "memory"}};
    for_each_item (wanted, field(resize, "wanted.containers"))
        for (size_t i = 0; i < COUNT_OF(amounts); i++)
            compare(result, wanted,
                    json_array_get(field(resize, "actual.containers"), wanted_index), amounts[i][0],
                    amounts[i][1]);
    if (result->obstacle)
        return;
    const char *wanted_class = admission_qos_class(field(resize, "wanted"));
    const char *actual_class = admission_qos_class(field(resize, "actual"));
    if (field(resize, "unreported") || json_array_size(result->changes) == 0)
        result->obstacle = text_format("the pod's status does not show what to go back to");
    else if (!text_equal(wanted_class, actual_class))
        result->obstacle =
            text_format("it would change the QoS class from %s to %s", wanted_class, actual_class);
}

static char *advice_for(const json_t *pod, const struct comparison *result, json_t *details)
{
    if (result->obstacle)
        return text_format("It cannot be reverted: %s. Make room on its node, or recreate the pod.",
                           result->obstacle);
    scoped_text *command = suggest_kubectl("patch", "pod", pod);
    scoped_text *patch = json_dumps(result->patch, JSON_COMPACT);
    scoped_text *word = text_shell_word(text_or(patch, ""));
    set_format(details, "revertCommand", "%s --subresource resize -p %s", command, word);
    return text_format("Make room on its node; or revert it: %s",
                       field_string(details, "revertCommand"));
}

void stuck_resize_detect(const struct judge *judge)
{
    for_each_row (pod, judge->db, sql_diagnosis_resizes, NULL) {
        const json_t *resize = field(pod, "resize");
        const char *state = field_string(resize, "state");
        scoped_json *details = json_pack("{sss[]}", "state", state, "changes");
        scoped_json *patch = json_pack("{s{}}", "spec");
        struct comparison result = {field(details, "changes"), patch, NULL};
        compare_pods(&result, resize);
        scoped_text *obstacle = result.obstacle;
        json_object_set_new(details, "revertible", json_boolean(!obstacle));
        set_text(details, "revertObstacle", obstacle);
        set_copy(details, "revertPatch", obstacle ? NULL : patch);

        scoped_text *message =
            text_format("its resize is %s", text_equal(state, "Error") ? "in error" : state);
        for_each_item (change, result.changes)
            text_append(&message, change_index ? ", " : ": ", "%s of container %s from %s to %s",
                        field_string(change, "resource"), field_string(change, "container"),
                        text_or(field_text(change, "actual"), "none"),
                        field_string(change, "wanted"));
        if (field(resize, "message"))
            text_append(&message, "; ", "%s", field_string(resize, "message"));
        scoped_text *advice = advice_for(pod, &result, details);
        finding_add(judge,
                    &(struct finding){
                        .kind = "Pod",
                        .object = pod,
                        .cause = text_equal(state, "Error") ? "unknown" : "insufficient-resources",
                        .message = message,
                        .advice = advice,
                        .details = details,
                        .since = field_int(resize, "since", 0),
                        .wait_seconds = field_int(judge->policy, "resizes.stuckAfter", 0)});
    }
}
