/* Puts a namespace's quotas and LimitRanges to the admission arithmetic. */
#include "symptom.h"

#include "admission.h"
#include "embedded.h"
#include "field.h"
#include "text.h"

enum { NAMED_ORPHAN_LIMIT = 10 };

void demand_add_pods(json_t *demand, json_t *pod, int64_t count)
{
    demand_add(demand, "pod", json_incref(pod), count);
    for_each_item (claim, field(pod, "claims"))
        demand_add(demand, "claim", json_incref(claim), count);
}

void demand_add_claim(json_t *demand, json_t *claim, json_t *existing)
{
    quantity wanted = 0;
    quantity present = 0;
    /* A claim neither shrinks nor changes its class. */
    if (quantity_from_json(field(claim, "requests.storage"), &wanted) &&
        quantity_from_json(field(existing, "requests.storage"), &present) && wanted <= present)
        return;
    json_t *grown = json_copy(claim);
    if (existing)
        json_object_set_new(grown, "storageClass",
                            json_string(field_string(existing, "storageClass")));
    demand_add(demand, "claim", grown, 1);
    demand_add(demand, "claim", json_incref(existing), -1);
}

static quantity shortfall_of(const json_t *exceeded)
{
    quantity requested = 0;
    quantity used = 0;
    quantity hard = 0;
    quantity_from_json(field(exceeded, "requested"), &requested);
    quantity_from_json(field(exceeded, "used"), &used);
    quantity_from_json(field(exceeded, "hard"), &hard);
    return requested + used - hard;
}

/*
 * The largest first, so as few as can be; those chosen for an earlier key count before any other.
 */
static void free_enough(const json_t *rules, const json_t *exceeded, json_t *orphans,
                        json_t *chosen)
{
    quantity shortfall = shortfall_of(exceeded);
    scoped_json *added = json_array();
    for (int round = 0; round < 2; round++) {
        for_each_item (orphan, orphans) {
            if (shortfall <= 0 ||
                array_has_text(chosen, field_text(orphan, "name")) != (round == 0))
                continue;
            quantity charge = admission_claim_charge(rules, field_string(exceeded, "quota"),
                                                     field_string(exceeded, "resource"),
                                                     field(orphan, "aside.claim"));
            shortfall -= charge;
            if (charge > 0 && round == 1)
                json_array_append(added, field(orphan, "name"));
        }
    }
    if (shortfall <= 0)
        json_array_extend(chosen, added);
}

static void name_orphans(const struct judge *judge, const json_t *object, const json_t *rules,
                         json_t *outcome)
{
    scoped_json *orphans = db_rows(judge->db, sql_diagnosis_orphans, object);
    scoped_json *chosen = json_array();
    for_each_item (exceeded, field(outcome, "details.exceeded"))
        free_enough(rules, exceeded, orphans, chosen);
    size_t count = json_array_size(chosen);
    if (count == 0)
        return;
    set_copy(field(outcome, "details"), "orphansToFree", chosen);
    scoped_text *names = count <= NAMED_ORPHAN_LIMIT
                             ? array_join(chosen, ", ")
                             : text_format("%zu, listed in the details", count);
    set_format(outcome, "message", "%s; unused claims that would free enough storage quota: %s",
               field_string(outcome, "message"), names);
}

json_t *admission_outcome(const struct judge *judge, const json_t *object, json_t *demand)
{
    scoped_json *rules = db_row(judge->db, sql_diagnosis_rules, object);
    scoped_json *classes = json_incref(field(rules, "priorityClasses"));
    bool unread = array_has_text(field(rules, "unread"), "PriorityClass");
    bool not_dumped = field_true(rules, "classes_not_dumped");
    if (unread || not_dumped)
        json_object_del(rules, "priorityClasses");
    json_t *outcome = admission_decide(rules, demand);
    /* Classes that a dump lacks count as missing, but must not hide a cause that is certain. */
    if (not_dumped && !field_is(outcome, "verdict", "refused")) {
        json_object_set(rules, "priorityClasses", classes);
        json_decref(outcome);
        outcome = admission_decide(rules, demand);
    }
    if (field(outcome, "details.exceeded"))
        name_orphans(judge, object, rules, outcome);
    return outcome;
}
