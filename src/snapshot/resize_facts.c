/* An in-place resize that the kubelet has not carried out. */
#include "admission.h"
#include "facts.h"

/* The pod's spec with the resources that its containers really have. */
static json_t *actual_spec(struct pool *pool, const json_t *pod, struct texts *unreported)
{
    static const char *const lists[][2] = {{"containers", "status.containerStatuses"},
                                           {"initContainers", "status.initContainerStatuses"}};
    json_t *spec = pool_json(pool, json_deep_copy(field(pod, "spec")));
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        scoped_json *reported = json_object();
        for_each_item (status, field(pod, lists[i][1]))
            json_object_set(reported, field_string(status, "name"), field(status, "resources"));
        for_each_item (container, field(spec, lists[i][0])) {
            json_t *resources = json_object_get(reported, field_string(container, "name"));
            bool resizable = i == 0 || field_is(container, "restartPolicy", "Always");
            if (resizable && resources)
                json_object_set(container, "resources", resources);
            else if (resizable && json_object_size(field(container, "resources")) > 0)
                *list_add(pool, *unreported) = field_string(container, "name");
        }
    }
    if (field(spec, "resources") && field(pod, "status.resources"))
        json_object_set(spec, "resources", field(pod, "status.resources"));
    return spec;
}

struct resize resize_of(struct pool *pool, const json_t *pod)
{
    const json_t *pending = condition_get(pod, "PodResizePending");
    const json_t *progress = condition_get(pod, "PodResizeInProgress");
    const json_t *condition =
        field_is(pending, "status", "True")                                             ? pending
        : field_is(progress, "status", "True") && field_is(progress, "reason", "Error") ? progress
                                                                                        : NULL;
    /* Before Kubernetes 1.33 there was only status.resize. */
    const char *state =
        condition ? field_text(condition, "reason") : field_text(pod, "status.resize");
    if (!text_equal(state, "Infeasible") && !text_equal(state, "Deferred") &&
        !text_equal(state, "Error"))
        return (struct resize){0};

    struct resize resize = {.state = state,
                            .wanted = pool_json(pool, admission_pod_spec(field(pod, "spec"))),
                            .since = field_time(condition, "lastTransitionTime"),
                            .message = value_quote(pool, field(condition, "message"))};
    resize.actual = pool_json(pool, admission_pod_spec(actual_spec(pool, pod, &resize.unreported)));
    return resize;
}
