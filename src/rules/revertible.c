/* How a stuck scale-out would be undone, and what in the objects speaks against it. */
#include "replica.h"

#include "embedded.h"
#include "field.h"
#include "suggest.h"
#include "text.h"

#include <string.h>

struct revert {
    const struct replica *lowest;
    const struct symptom *symptom;
    json_t *details;
    json_t *driver;   /* of sets_driver, or NULL */
    json_t *evidence; /* of sets_revert_evidence */
    long long count;
};

/* Each test gives the reason against an unattended revert, or NULL. */

static char *ran_before(const struct revert *revert)
{
    return field_true(revert->evidence, "seen_scheduled")
               ? text_format("an earlier snapshot shows one of these ordinals scheduled")
               : NULL;
}

static char *others_unwell(const struct revert *revert)
{
    if (field(revert->details, "templateChanged"))
        return text_format("the template changed too, so scaling in would let the controller "
                           "replace a healthy member");
    return field_int(revert->evidence, "well", 0) < revert->count
               ? text_format("not every remaining pod is Ready and on the current revision")
               : NULL;
}

static char *cause_unclear(const struct revert *revert)
{
    const char *cause = text_or(revert->symptom->cause, "unknown");
    if (text_equal(cause, "unknown"))
        return text_format("the cause is not known");
    return text_equal(cause, "scheduling-gated") ? text_format("its scheduling is gated on purpose")
                                                 : NULL;
}

static char *node_may_come(const struct revert *revert)
{
    if (field_true(revert->evidence, "node_coming"))
        return text_format("a node autoscaler is adding a node");
    return field_true(revert->evidence, "events_unread")
               ? text_format(
                     "the Events could not be read, and might show an autoscaler adding a node")
               : NULL;
}

static char *would_delete_data(const struct revert *revert)
{
    bool deletes = field(revert->lowest->set, "facts.deletesClaimsWhenScaled") || revert->driver;
    return deletes && field(revert->details, "onlyByName")
               ? text_format("scaling in could delete a bound claim that may hold data")
               : NULL;
}

static char *count_owned(const struct revert *revert)
{
    const json_t *facts = field(revert->lowest->set, "facts");
    const json_t *driver = revert->driver;
    const char *gitops = text_or(field_text(facts, "gitOps"), field_text(driver, "facts.gitOps"));
    if (field_true(driver, "autoscaler"))
        return text_format("%s owns the count", field_string(driver, "who"));
    if (gitops)
        return text_format("%s owns the count, and would put it back: change it in Git", gitops);
    if (field(facts, "controller") &&
        !(field_is(facts, "controller.name", field_text(driver, "name")) &&
          field_is(facts, "controller.kind", field_text(revert->details, "drivenBy.kind"))))
        return text_format(
            "%s %s owns the set, and the catalogue does not say how to revert through it",
            field_string(facts, "controller.kind"), field_string(facts, "controller.name"));
    if (!driver && field(facts, "operator"))
        return text_format("its labels say that an operator manages it (%s)",
                           field_string(facts, "operator"));
    return NULL;
}

static char *operator_unfit(const struct revert *revert)
{
    const json_t *driver = revert->driver;
    if (!driver)
        return NULL;
    if (!field_true(driver, "revert") || !field(driver, "pointer") ||
        field_int(driver, "rivals", 0) > 1)
        return text_format("a revert through %s is not known to be sound",
                           field_string(driver, "who"));
    if (field_int(driver, "replicas", -1) != field_int(revert->lowest->set, "replicas", 0))
        return text_format("%s asks for %lld, and its operator has not brought the set to that",
                           field_string(driver, "who"),
                           (long long)field_int(driver, "replicas", 0));
    return NULL;
}

static char *(*const tests[])(const struct revert *revert) = {
    others_unwell,     ran_before,  cause_unclear,  node_may_come,
    would_delete_data, count_owned, operator_unfit,
};

static char *command_for(const struct revert *revert)
{
    /* Even under an autoscaler, a count is not written beneath its operator. */
    scoped_json *key = json_copy((json_t *)revert->lowest->set);
    set_flag(key, "past_autoscalers", true);
    scoped_json *driver = db_row(revert->lowest->judge->db, sql_sets_driver, key);
    if (!field(driver, "pointer") || field_true(driver, "autoscaler")) {
        scoped_text *scale = suggest_kubectl("scale", "statefulset", revert->lowest->set);
        return text_format("%s --replicas=%lld", scale, revert->count);
    }
    scoped_json *patch = json_pack("[{sssOsI}]", "op", "replace", "path", field(driver, "pointer"),
                                   "value", revert->count);
    scoped_text *text = json_dumps(patch, JSON_COMPACT);
    scoped_text *word = text_shell_word(text_or(text, ""));
    scoped_text *command = suggest_kubectl("patch", field_string(driver, "kind"), driver);
    return text_format("%s --type json -p %s", command, word);
}

static char *advice_for(const struct revert *revert)
{
    const json_t *set = revert->lowest->set;
    const json_t *driver = revert->driver;
    const char *command = field_string(revert->details, "revertCommand");
    if (field(revert->details, "templateChanged")) {
        scoped_text *undo = suggest_kubectl("rollout undo", "statefulset", set);
        return text_format(
            "roll the template back: it changed too, so scaling in would let the controller "
            "replace a healthy member. Use %s",
            driver ? "the operator's resource" : undo);
    }
    if (driver) {
        bool direct = field(driver, "pointer") && !field_true(driver, "autoscaler");
        return text_format("set %s back to %lld in %s, which sets this count%s%s",
                           field_string(driver, "field"), revert->count,
                           field_string(driver, "who"), direct ? ": " : "", direct ? command : "");
    }
    if (field(set, "facts.controller"))
        return text_format("set the count back to %lld in %s %s, which owns this set",
                           revert->count, field_string(set, "facts.controller.kind"),
                           field_string(set, "facts.controller.name"));
    return text_format("go back: %s", command);
}

static json_t *driver_details(const json_t *driver)
{
    const char *kind = field_string(driver, "kind");
    size_t length = strcspn(kind, ".");
    json_t *details = json_pack("{ss%sssOsO}", "kind", kind, length, "group",
                                kind + length + (kind[length] == '.'), "name",
                                field(driver, "name"), "field", field(driver, "field"));
    set_copy(details, "uid", field(driver, "uid"));
    set_copy(details, "pointer", field(driver, "pointer"));
    set_copy(details, "sets", field(driver, "sets"));
    return details;
}

char *replica_way_back(const struct replica *lowest, const struct symptom *symptom, json_t *details)
{
    struct db *db = lowest->judge->db;
    scoped_json *driver = db_row(db, sql_sets_driver, lowest->set);
    scoped_json *evidence = db_row(db, sql_sets_revert_evidence, lowest->key);
    struct revert revert = {lowest, symptom,  details,
                            driver, evidence, field_int(details, "revertTo", 0)};
    if (driver)
        json_object_set_new(details, "drivenBy", driver_details(driver));
    set_flag(details, "templateChanged", field_true(evidence, "outdated"));
    set_flag(details, "seenSmaller", field(lowest->row, "first_seen_smaller"));
    set_copy(details, "setGeneration", field(lowest->set, "facts.generation"));
    set_copy(details, "generation", field(driver ? driver : lowest->set, "facts.generation"));

    scoped_text *obstacle = NULL;
    for (size_t i = 0; i < COUNT_OF(tests) && !obstacle; i++)
        obstacle = tests[i](&revert);
    set_text(details, "revertObstacle", obstacle);
    scoped_text *command = command_for(&revert);
    set_text(details, "revertCommand", command);
    return advice_for(&revert);
}
