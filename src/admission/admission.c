#include "parts.h"

#include "field.h"
#include "text.h"

#include <stdarg.h>

/* Any tenant can make an object with thousands of obstacles, or a great many LimitRanges. */
enum { OBSTACLE_LIMIT = 100, WORDED_LIMIT = 8, ORDER_LIMIT = 8 };

void demand_add(json_t *demand, const char *key, json_t *value, int64_t count)
{
    if (value && count != 0)
        json_array_append_new(demand, json_pack("{sOsI}", key, value, "count", (json_int_t)count));
    json_decref(value);
}

void hearing_record(struct hearing *hearing, const char *list, json_t *obstacle)
{
    if (!field(hearing->details, list))
        json_object_set_new(hearing->details, list, json_array());
    json_t *obstacles = field(hearing->details, list);
    bool wanted = json_array_size(obstacles) < OBSTACLE_LIMIT;
    for_each_item (known, wanted ? obstacles : NULL)
        wanted = wanted && !json_equal(known, obstacle);
    if (wanted)
        json_array_append(obstacles, obstacle);
    json_decref(obstacle);
}

void hearing_doubt(struct hearing *hearing, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!hearing->doubt && vasprintf(&hearing->doubt, format, arguments) < 0)
        allocated(NULL);
    va_end(arguments);
}

static char *word_class(const json_t *name)
{
    return text_format("PriorityClass %s does not exist", json_string_value(name));
}

static char *word_invalid(const json_t *obstacle)
{
    return text_format("%s%s%s: %s", field_string(obstacle, "resource"),
                       field(obstacle, "container") ? " of container " : "",
                       field_string(obstacle, "container"), field_string(obstacle, "problem"));
}

static char *word_out_of_range(const json_t *obstacle)
{
    return text_format("LimitRange %s has %s %s for %s, but %s%s%s has %s",
                       field_string(obstacle, "limitRange"), field_string(obstacle, "constraint"),
                       field_string(obstacle, "bound"), field_string(obstacle, "resource"),
                       field(obstacle, "container")        ? "container"
                       : field_is(obstacle, "type", "Pod") ? "the pod"
                                                           : "the claim",
                       field(obstacle, "container") ? " " : "", field_string(obstacle, "container"),
                       field_string(obstacle, "value"));
}

static char *word_unspecified(const json_t *obstacle)
{
    scoped_text *containers = array_join(field(obstacle, "containers"), ", ");
    return text_format("quota %s covers %s, so container %.200s must specify it",
                       field_string(obstacle, "quota"), field_string(obstacle, "resource"),
                       containers);
}

static char *word_exceeded(const json_t *obstacle)
{
    return text_format(
        "exceeded quota %s for %s: requested %s, used %s, hard %s", field_string(obstacle, "quota"),
        field_string(obstacle, "resource"), field_string(obstacle, "requested"),
        text_or(field_text(obstacle, "used"), "unknown"), field_string(obstacle, "hard"));
}

/* In the order in which the server meets them; the first gives the cause. */
static const struct {
    const char *list;
    const char *cause;
    char *(*word)(const json_t *obstacle);
} obstacle_kinds[] = {
    {"classes", "missing-priority-class", word_class},
    {"invalid", "unknown", word_invalid},
    {"outOfRange", "limit-range", word_out_of_range},
    {"unspecified", "quota-needs-requests", word_unspecified},
    {"exceeded", "quota-exceeded", word_exceeded},
};

static json_t *conclude(const struct hearing *hearing)
{
    const char *cause = NULL;
    scoped_text *message = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(obstacle_kinds); i++) {
        for_each_item (obstacle, field(hearing->details, obstacle_kinds[i].list)) {
            cause = text_or(cause,
                            field(obstacle, "byDefault") ? "limit-range" : obstacle_kinds[i].cause);
            scoped_text *words = count++ < WORDED_LIMIT ? obstacle_kinds[i].word(obstacle) : NULL;
            if (words)
                text_append(&message, "; ", "%s", words);
        }
    }
    if (count > WORDED_LIMIT)
        text_append(&message, "; ", "and %zu more", count - WORDED_LIMIT);
    json_t *outcome = json_pack("{sssO}", "verdict",
                                cause            ? "refused"
                                : hearing->doubt ? "unknown"
                                                 : "admitted",
                                "details", hearing->details);
    set_text(outcome, "cause", cause);
    set_text(outcome, "message", text_or(message, hearing->doubt));
    return outcome;
}

static void check_item(struct hearing *hearing, const json_t *item)
{
    struct pod pod = {field(item, "pod"), hearing->defaults};
    if (field(item, "claim"))
        limit_range_check_claim(hearing, field(item, "claim"));
    if (!pod.digest)
        return;
    const char *class = field_text(pod.digest, "priorityClass");
    const json_t *classes = field(hearing->rules, "priorityClasses");
    if (class && classes && !array_has_text(classes, class))
        hearing_record(hearing, "classes", json_string(class));
    if (class && array_has_text(field(hearing->rules, "unread"), "PriorityClass"))
        hearing_doubt(hearing, "it names PriorityClass %s, and those could not be listed", class);
    pod_validate(hearing, &pod);
    limit_range_check_pod(hearing, &pod);
}

static json_t *decide_in_order(const json_t *rules, json_t *demand, size_t first_range)
{
    scoped_json *defaults = limit_range_defaults(rules, first_range);
    scoped_json *details = json_object();
    struct hearing hearing = {.rules = rules, .defaults = defaults, .details = details};
    for_each_item (item, demand)
        if (field_int(item, "count", 1) > 0 && !field(item, "earlier"))
            check_item(&hearing, item);
    for_each_item (quota, field(rules, "quotas"))
        quota_check(&hearing, quota, demand);
    if (array_has_text(field(rules, "unread"), "ResourceQuota"))
        hearing_doubt(&hearing, "the ResourceQuotas could not be listed");
    json_t *outcome = conclude(&hearing);
    free(hearing.doubt);
    return outcome;
}

static json_t *unknown_because(const char *reason)
{
    return json_pack("{sssss{}}", "verdict", "unknown", "message", reason, "details");
}

json_t *admission_decide(const json_t *rules, json_t *demand)
{
    for_each_item (item, demand) {
        const char *problem =
            text_or(field_text(item, "pod.unreadable"), field_text(item, "claim.unreadable"));
        if (problem && !field(item, "earlier"))
            return json_pack("{sssss{}sb}", "verdict", "unknown", "message", problem, "details",
                             "unreadable", true);
    }
    /* Their defaults could change every number. */
    if (array_has_text(field(rules, "unread"), "LimitRange"))
        return unknown_because("the LimitRanges could not be listed");

    scoped_json *outcome = decide_in_order(rules, demand, 0);
    for (size_t first = 1;
         first < json_array_size(field(rules, "limitRanges")) && first < ORDER_LIMIT; first++) {
        scoped_json *other = decide_in_order(rules, demand, first);
        if (!field_is(other, "verdict", field_text(outcome, "verdict")))
            return unknown_because(
                "it depends on which LimitRange's defaults the server applies first");
    }
    return json_incref(outcome);
}
