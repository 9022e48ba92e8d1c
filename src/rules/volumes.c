/* The findings about claims and volumes. Idle time, due date and cost are added on reading. */
#include "rules.h"

#include "embedded.h"
#include "field.h"
#include "quantity.h"
#include "suggest.h"
#include "text.h"

#include <string.h>

static const char claim_kind[] = "PersistentVolumeClaim";

char *volume_sized(const json_t *object, const char *text)
{
    if (!field(object, "bytes"))
        return text_format("%s", text);
    return text_format("%s: %s", quantity_describe_bytes(field_int(object, "bytes", 0)).text, text);
}

json_t *volume_details(const json_t *claim)
{
    json_t *details = json_object();
    set_copy(details, "bytes", field(claim, "bytes"));
    set_copy(details, "storageClass", field(claim, "storageClass"));
    set_copy(details, "contact", field(claim, "contact"));
    return details;
}

static void detect_stranded(const struct judge *judge, const char *state)
{
    scoped_json *parameters = json_pack("{ss}", "state", state);
    for_each_row (claim, judge->db, sql_findings_claims_in_state, parameters) {
        scoped_text *message = volume_sized(claim, field_string(claim, "reason"));
        scoped_text *annotate = suggest_kubectl("annotate", "pvc", claim);
        scoped_text *advice =
            text_format("Ask %s whether the data is wanted; if not, name it to stranded clean. To "
                        "keep it: %s stranded/keep=true",
                        text_or(field_text(claim, "contact"), "its owner"), annotate);
        scoped_json *details = volume_details(claim);
        finding_add(judge, &(struct finding){.kind = claim_kind,
                                             .object = claim,
                                             .message = message,
                                             .advice = advice,
                                             .details = details,
                                             .since = field_int(claim, "idle_since", 0)});
    }
}

void orphan_volume_detect(const struct judge *judge)
{
    detect_stranded(judge, "orphan");
}

void leftover_volume_detect(const struct judge *judge)
{
    detect_stranded(judge, "leftover");
}

void idle_volume_detect(const struct judge *judge)
{
    for_each_row (claim, judge->db, sql_findings_idle_claims, judge->run) {
        scoped_text *why =
            text_format("no pod was seen to use it, but %s", field_string(claim, "reason"));
        scoped_text *message = volume_sized(claim, why);
        scoped_text *advice =
            text_format("It is never cleaned up. Ask %s whether it is still needed.",
                        text_or(field_text(claim, "contact"), "its owner"));
        scoped_json *details = volume_details(claim);
        set_copy(details, "holder", field(claim, "reason"));
        finding_add(judge, &(struct finding){.kind = claim_kind,
                                             .object = claim,
                                             .message = message,
                                             .advice = advice,
                                             .details = details,
                                             .since = field_int(claim, "unused_since", 0)});
    }
}

void stuck_terminating_detect(const struct judge *judge)
{
    for_each_row (claim, judge->db, sql_findings_terminating_claims, NULL) {
        json_t *pods = field(claim, "pods");
        json_t *finalizers = field(claim, "facts.finalizers");
        scoped_text *pod_names = array_join(pods, ", ");
        scoped_text *finalizer_names = array_join(finalizers, ", ");
        scoped_text *message =
            text_format("deleted, but kept by finalizer %s", text_or(finalizer_names, "(none)"));
        if (*pod_names)
            text_append(&message, " ", "while Pod %s exists", pod_names);
        scoped_json *details = json_pack("{sOso}", "pods", pods, "finalizers",
                                         finalizers ? json_incref(finalizers) : json_array());
        const char *advice =
            *pod_names
                ? "The deletion cannot be undone, and ends when that pod is deleted: copy out any "
                  "wanted data first."
                : "Check the controller that owns the finalizer. Remove it by hand only if that "
                  "controller is gone for good.";
        finding_add(judge, &(struct finding){.kind = claim_kind,
                                             .object = claim,
                                             .message = message,
                                             .advice = advice,
                                             .details = details,
                                             .since = field_int(claim, "facts.deleted", 0),
                                             .wait_seconds = field_int(judge->policy,
                                                                       "scaleOuts.stuckAfter", 0)});
    }
}
