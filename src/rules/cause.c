#include "cause.h"

#include "field.h"
#include "text.h"

#include <string.h>

struct phrase {
    const char *words;
    const char *meaning;
};

/*
 * The scheduler names each node's first obstacle, and looks at volumes after resources. So a node
 * that failed on a volume had room, and the volume is what stands in the way.
 */
static const struct phrase scheduling_phrases[] = {
    {"PersistentVolumeClaim", "storage"},
    {"available persistent volumes", "storage"},
    {"enough free storage", "storage"},
    {"VolumeBinding", "storage"},
    {"max volume count", "scheduling-constraints"},
    {"Insufficient ", "insufficient-resources"},
    {"Too many pods", "insufficient-resources"},
    {"no nodes available", "insufficient-resources"},
    {"volume node affinity", "storage"},
    {"PersistentVolume's node affinity", "storage"},
    {"volume zone", "storage"},
    {"node(s) ", "scheduling-constraints"},
};

static const struct phrase refusal_phrases[] = {
    {"exceeded quota", "quota-exceeded"},
    {"must specify", "quota-needs-requests"},
    {"no PriorityClass with name", "missing-priority-class"},
    {" usage per ", "limit-range"},
    {" ratio per ", "limit-range"},
    {"is being deleted", "storage"},
};

static const struct phrase remedies[] = {
    {"insufficient-resources", "Add node capacity or lower the pod's requests"},
    {"scheduling-constraints", "Add a node that meets the pod's constraints or relax them"},
    {"scheduling-gated", "Find out why the pod's scheduling gate is not lifted"},
    {"storage", "Check the claim's storage class and its provisioner"},
    {"quota-exceeded", "Raise the quota or free some of it"},
    {"quota-needs-requests", "Give every container the requests and limits that the quota covers"},
    {"limit-range", "Bring the requests and limits within the LimitRange"},
    {"missing-priority-class", "Create the PriorityClass or name one that exists"},
};

static const char *first_meaning(const struct phrase *phrases, size_t count, const char *text,
                                 const char *fallback)
{
    for (size_t i = 0; i < count; i++)
        if (strcasestr(text, phrases[i].words))
            return phrases[i].meaning;
    return fallback;
}

const char *cause_of_scheduling(const char *reason, const char *message)
{
    if (text_equal(reason, "SchedulingGated"))
        return "scheduling-gated";
    return first_meaning(scheduling_phrases, COUNT_OF(scheduling_phrases), message, "unknown");
}

const char *cause_of_refusal(const char *message)
{
    return first_meaning(refusal_phrases, COUNT_OF(refusal_phrases), message, "unknown");
}

const char *cause_remedy(const char *cause)
{
    return first_meaning(remedies, COUNT_OF(remedies), text_or(cause, ""),
                         "Look for the cause with kubectl describe");
}

const char *cause_named(const char *cause)
{
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (text_equal(cause, remedies[i].words))
            return remedies[i].words;
    return "unknown";
}

/* From "... used: cpu=1,memory=2Gi, ..." */
static json_t *amounts_after(const char *message, const char *label)
{
    json_t *amounts = json_object();
    const char *start = strstr(message, label);
    start = start ? start + strlen(label) : "";
    scoped_text *list = text_format("%.*s", (int)strcspn(start, " "), start);
    for (char *rest = list, *pair; (pair = strsep(&rest, ","));) {
        const char *resource = strsep(&pair, "=");
        set_text(amounts, resource, pair);
    }
    return amounts;
}

json_t *cause_numbers(const char *message)
{
    const char *quota = strstr(message, "exceeded quota: ");
    if (!quota)
        return NULL;
    quota += strlen("exceeded quota: ");
    scoped_json *requested = amounts_after(quota, " requested: ");
    scoped_json *used = amounts_after(quota, " used: ");
    scoped_json *hard = amounts_after(quota, " limited: ");
    scoped_json *exceeded = json_array();
    const char *resource = NULL;
    json_t *amount = NULL;
    json_object_foreach (requested, resource, amount)
        json_array_append_new(exceeded,
                              json_pack("{ss#sssOsO?sO}", "quota", quota, (int)strcspn(quota, ","),
                                        "resource", resource, "requested", amount, "used",
                                        json_object_get(used, resource), "hard",
                                        json_object_get(hard, resource)));
    return json_array_size(exceeded) ? json_pack("{sO}", "exceeded", exceeded) : NULL;
}
