/* would-not-fit. */
#include "rule.h"

const struct rule rule_would_not_fit = {.id = "would-not-fit", .severity = SEVERITY_WARNING};

void room_report(const struct object *object, const char *set, struct room room, int64_t wanted)
{
    if (!room.text && !room.unknown)
        return;
    struct evaluation evaluation = *object->evaluation;
    evaluation.rule = room.text ? &rule_would_not_fit : &rule_admission_unknown;
    json_t *details = pool_json(
        object->pool, json_pack("{sIss*}", "replicas", (json_int_t)wanted, "statefulSet", set));
    const char *whose = set ? pool_format(object->pool, " of StatefulSet %s", set) : "";
    struct finding finding = {
        &object->kind,
        object->meta,
        .part = set,
        .severity = room.cause ? SEVERITY_WARNING : SEVERITY_NONE,
        .cause = CAUSE_UNKNOWN,
        .details = details,
        .message = pool_format(object->pool, "whether the pods%s would fit is not known: %s", whose,
                               text_or(room.unknown, "")),
        .advice = "Scale a little at a time."};
    if (room.text) {
        set_int(details, "fits", room.fits.value);
        finding.cause = room.cause;
        finding.message =
            wanted == 1
                ? pool_format(object->pool, "the pod%s would not fit: %s", whose, room.text)
                : pool_format(object->pool,
                              "only %lld of %lld replicas%s would fit; for the next, %s",
                              (long long)room.fits.value, (long long)wanted, whose, room.text);
        finding.advice = room.fits.value
                             ? pool_format(object->pool, "%s; or ask for at most %lld.",
                                           causes[room.cause].remedy, (long long)room.fits.value)
                             : pool_format(object->pool, "%s.", causes[room.cause].remedy);
    }
    finding_add(&evaluation, finding);
}

void room_check_driven(const struct object *resource)
{
    struct rows rows = db_rows(resource->pool, resource->evaluation->db, sql_check_driven_sets,
                               ARGS(object, resource));
    struct demand earlier = {.pool = resource->pool};
    for_each (row, rows) {
        struct object *set = pool_alloc(resource->pool, sizeof *set);
        *set = object_of(resource->evaluation, row);
        int64_t wanted = row_number(row, "wanted");
        if (!set->meta.uid) {
            room_report(resource, set->meta.name,
                        (struct room){.unknown = "its operator has not made that set yet"}, wanted);
            continue;
        }
        if (row_flag(row, "reshaped")) {
            room_report(resource, set->meta.name,
                        (struct room){.cause = CAUSE_UNKNOWN,
                                      .unknown =
                                          "the file changes their resources or placement; apply "
                                          "that first, and then check the count"},
                        wanted);
            continue;
        }
        struct objects parts = object_list(set, sql_diagnosis_parts);
        struct room quotas = room_in_quotas(set, earlier, wanted, count_pods(parts));
        struct room nodes = room_on_nodes(set, parts, wanted, SIZING_GROWN);
        struct room room = room_least(quotas, nodes);
        room.unknown = text_or(room.unknown, nodes.unknown);
        room_report(resource, set->meta.name, room, wanted);
        if (!room.text)
            demand_replicas(&earlier, set, wanted, count_pods(parts));
    }
}
