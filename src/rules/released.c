/* released-volume, with the state of the volume's quarantine where it has one. */
#include "rules.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "sharing.h"
#include "text.h"

static bool is_kept(const struct judge *judge, const json_t *facts)
{
    return field(facts, "keep") || field_int(facts, "keepUntil", 0) >= judge->now;
}

/* Why the data may still be wanted, or NULL. */
static char *purge_obstacle(const struct judge *judge, const json_t *volume)
{
    const json_t *facts = field(volume, "facts");
    scoped_json *key = json_copy(field(facts, "quarantine"));
    set_copy(key, "volume", field(volume, "name"));
    scoped_json *evidence = db_row(judge->db, sql_quarantine_evidence, key);
    if (field(key, "restoring"))
        return text_format("a restore as %s was begun, and not finished",
                           field_string(key, "restoring"));
    if (field_true(evidence, "name_taken"))
        return text_format("a claim of the old name exists, and its owner may expect the old data; "
                           "see restore --as");
    if (field(facts, "deleted"))
        return text_format("someone has deleted the PersistentVolume, so it cannot be restored "
                           "either; its storage is left as it is");
    if (field(evidence, "suitor"))
        return text_format("claim %s asks for this volume", field_string(evidence, "suitor"));
    if (field(evidence, "named_by"))
        return text_format("the old claim is still referred to: %s",
                           field_string(evidence, "named_by"));
    if (is_kept(judge, facts) || is_kept(judge, field(evidence, "space")))
        return text_format("%s is marked to be kept",
                           is_kept(judge, facts) ? "it" : "its namespace");
    char *shared = sharing_objection(judge->db, field_string(volume, "name"));
    if (shared)
        return shared;
    if (field(evidence, "blind") || !evidence)
        return text_format("it is not known whether it is wanted: %s",
                           field_string(evidence, "blind"));
    if (field_is(key, "reclaimPolicy", "Retain"))
        return text_format("its reclaim policy was Retain, so it stays until you delete it");
    return NULL;
}

static char *describe_quarantine(const struct judge *judge, const json_t *volume, json_t *details)
{
    int64_t released_at = field_int(volume, "facts.quarantine.releasedAt", 0);
    int64_t period = quarantine_seconds(judge->policy, field(volume, "facts.quarantine"));
    scoped_text *obstacle = purge_obstacle(judge, volume);
    set_flag(details, "quarantined", true);
    set_text(details, "purgeObstacle", obstacle);
    if (released_at)
        set_text(details, "purgeAt", time_format(released_at + period).text);
    if (obstacle)
        return text_format("quarantined, and not purged, because %s", obstacle);
    if (released_at)
        return text_format("quarantined; it is purged from %s", field_string(details, "purgeAt"));
    return text_format("quarantined; its %s start with the next clean --apply",
                       duration_format(period).text);
}

static char *advice_for(const json_t *volume, const json_t *details)
{
    if (field(details, "quarantined")) {
        scoped_text *claim = text_shell_word(field_string(details, "claim"));
        return text_format("To get it back: stranded restore %s", claim);
    }
    return text_format(
        "%s",
        field_is(volume, "facts.reclaimPolicy", "Delete")
            ? "Its provisioner should have deleted it; see that provisioner's log."
            : "If the data is wanted, bind the volume to a new claim. If not, delete the volume "
              "and the storage behind it.");
}

void released_volume_detect(const struct judge *judge)
{
    db_run(judge->db, sql_quarantine_gather, NULL);
    for_each_row (volume, judge->db, sql_findings_released_volumes, NULL) {
        const json_t *facts = field(volume, "facts");
        scoped_json *details = volume_details(facts);
        set_copy(details, "phase", field(facts, "phase"));
        set_copy(details, "reclaimPolicy", field(facts, "reclaimPolicy"));
        bool quarantined = field_is(facts, "quarantine.uid", field_text(facts, "claim.uid"));
        scoped_text *why = quarantined ? describe_quarantine(judge, volume, details)
                                       : text_format("%s, and still takes up storage",
                                                     field_string(facts, "phase"));
        if (field(facts, "claim.name")) {
            set_format(details, "claim", "%s/%s", field_string(facts, "claim.namespace"),
                       field_string(facts, "claim.name"));
            text_append(&why, "; ", "its claim was %s", field_string(details, "claim"));
        }
        if (field(facts, "message"))
            text_append(&why, "; ", "%s", field_string(facts, "message"));
        scoped_text *message = volume_sized(facts, why);
        scoped_text *advice = advice_for(volume, details);
        finding_add(judge,
                    &(struct finding){
                        .kind = "PersistentVolume",
                        .object = volume,
                        .severity = quarantined && !field(details, "purgeObstacle") ? "info" : NULL,
                        .message = message,
                        .advice = advice,
                        .details = details,
                        .since = field_int(facts, "phaseSince", 0)});
    }
}
