/* released-volume, with the state of the volume's quarantine where it has one. */
#include "rules.h"

#include "clock.h"
#include "embedded.h"
#include "field.h"
#include "quarantine.h"
#include "rules.h"
#include "text.h"

#include <string.h>

static char *describe_quarantine(const struct judge *judge, const json_t *volume, json_t *details)
{
    const json_t *facts = field(volume, "facts");
    scoped_json *verdict = db_row(judge->db, sql_quarantine_verdict, volume);
    const char *objection = field_text(verdict, "reason");
    int64_t started_at = field_int(facts, "quarantine.releasedAt", 0);
    int64_t period = quarantine_seconds(judge->policy, field(facts, "quarantine"));
    set_flag(details, "quarantined", true);
    set_text(details, "purgeObstacle", objection);
    if (started_at > field_int(verdict, "void_through", 0))
        set_text(details, "purgeAt", time_format(started_at + period).text);
    if (objection)
        return text_format("quarantined, and not purged, because %s", objection);
    if (field(details, "purgeAt"))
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
    for_each_row (volume, judge->db, sql_findings_released_volumes, NULL) {
        const json_t *facts = field(volume, "facts");
        scoped_json *details = volume_details(facts);
        set_copy(details, "phase", field(facts, "phase"));
        set_copy(details, "reclaimPolicy", field(facts, "reclaimPolicy"));
        bool quarantined = field_is(facts, "quarantine.uid", field_text(facts, "claim.uid"));
        scoped_text *why = quarantined ? describe_quarantine(judge, volume, details)
                                       : text_format("%s, and still takes up storage",
                                                     field_string(facts, "phase"));
        if (field(facts, "claim.name"))
            set_format(details, "claim", "%s/%s", field_string(facts, "claim.namespace"),
                       field_string(facts, "claim.name"));
        /* Nothing may follow a command that is to be copied; the advice names the claim too. */
        bool ends_in_command = strstr(why, "kubectl ") != NULL;
        if (field(details, "claim") && !ends_in_command)
            text_append(&why, "; ", "its claim was %s", field_string(details, "claim"));
        if (field(facts, "message") && !ends_in_command)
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
