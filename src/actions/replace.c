/* Neither KubeSpawner nor a Notebook makes its claim again, so one whose data is gone gets an empty
 * one from us. */
#include "types.h"

struct replacement {
    json_t *claim;
};
static LAYOUT(replacement, MEMBER(claim));

static size_t plan_replacements(struct planner *planner)
{
    struct evaluation evaluation = {planner->db, planner->catalogue, planner->policy,
                                    .now = planner->now};
    for_each_row (row, planner->db, sql_plan_replacements, ARG(action, replace_volume.name)) {
        const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
        struct object_meta claim = facts->quarantine.claim;
        if (!row_flag(row, "awaited") && !hub_has_user(&evaluation, claim.namespace, facts->hub))
            continue;
        scoped_json *annotations = json_pack("{ss*}", "hub.jupyter.org/username", facts->hub.user);
        scoped_json *manifest =
            replacement_claim(claim.name, facts->object.labels, annotations, facts->wants);
        struct action_details details = {.claim_uid = claim.uid,
                                         .own = &(struct replacement){manifest}};
        plan_add(planner,
                 (struct action){.type = &replace_volume, .object = claim, .details = &details},
                 "its user is back, but its data is gone: the PVC was deleted as unused "
                 "on %.10s, and its "
                 "quarantine has ended. This is an empty PVC in its place",
                 time_format(facts->quarantine.at).text);
    }
    return 0;
}

static int create(struct step *step)
{
    const json_t *manifest = ((const struct replacement *)step->details->own)->claim;
    step->object = step_create(step, &kind_claim, step->meta.namespace, manifest);
    if (!step->object)
        return -1;
    step->meta.uid = field_string(step->object, "metadata.uid");
    return 0;
}

const struct action_type replace_volume = {.name = "replace-volume",
                                           .kind = &kind_claim,
                                           .details = replacement_layout,
                                           GRANTS(MAY("create", kind_claim)),
                                           .plan = plan_replacements,
                                           .carry_out = create,
                                           .event = {"ClaimReplaced", .warning = true}};
