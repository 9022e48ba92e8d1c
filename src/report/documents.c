#include "documents.h"

#include "embedded.h"

json_t *document_of(const struct pair *pairs)
{
    json_t *object = json_object();
    for (const struct pair *pair = pairs; pair->key; pair++)
        json_object_set_new_nocheck(object, pair->key, pair->value ? pair->value : json_null());
    return object;
}

json_t *document_time(int64_t time)
{
    return time ? json_string(time_format(time).text) : json_null();
}

static json_t *document_number(struct optional number)
{
    return number.known ? json_integer(number.value) : NULL;
}

json_t *document_columns(const struct row *row)
{
    json_t *object = json_object();
    for_each (name, row->columns)
        json_object_set(object, *name, row_value(row, *name) ? row_value(row, *name) : json_null());
    return object;
}

json_t *document_snapshot(const struct result *result)
{
    scoped_pool pool = {0};
    const struct snapshot *snapshot = &result->snapshot;
    const struct coverage *coverage = &snapshot->coverage;
    json_t *document =
        DOCUMENT({"id", json_integer(snapshot->id)}, {"takenAt", document_time(snapshot->taken_at)},
                 {"cluster", text_to_json(coverage->origin.cluster)},
                 {"clusterUid", text_to_json(coverage->origin.uid)},
                 {"context", text_to_json(coverage->origin.context)},
                 {"server", text_to_json(coverage->origin.server)},
                 {"source", json_string(source_type_names[snapshot->source])},
                 {"observedSince", document_time(snapshot->observed_since)},
                 {"namespaces", texts_to_json(result->namespaces)},
                 {"complete", json_boolean(snapshot->complete)},
                 {"errors", texts_to_json(coverage_errors(&pool, coverage))},
                 {"skippedRules", texts_to_json(coverage_skipped_rules(&pool, coverage))},
                 {"omissions", texts_to_json(phrase_omissions(&pool, result))},
                 {"notes", texts_to_json(coverage->notes)});
    set_text(document, "filter", result->filter);
    set_copy(document, "checked", coverage->checked);
    return document;
}

static json_t *document_total(const struct total *total)
{
    if (!total->known)
        return DOCUMENT({"volumes", NULL}, {"bytes", NULL}, {"monthlyCost", NULL},
                        {"pricedVolumes", NULL});
    json_t *document =
        DOCUMENT({"volumes", json_integer(total->volumes)},
                 {"bytes", total->volumes > 0 && total->unsized_volumes == total->volumes
                               ? NULL
                               : json_integer(total->bytes)},
                 {"monthlyCost", json_incref(total->monthly_cost)},
                 {"pricedVolumes", json_integer(total->priced_volumes)});
    set_flag(document, "upperBound", total->upper_bound);
    return document;
}

static json_t *with_totals(json_t *object, const struct total *totals)
{
    for (size_t i = 0; i < TOTAL_FREED; i++)
        json_object_set_new(object, total_names[i], document_total(&totals[i]));
    return object;
}

json_t *document_group(const struct group *group)
{
    return with_totals(DOCUMENT({"key", text_to_json(group->key)}), group->totals);
}

const char *const letter_outcome_names[] = {"planned", "sent", "failed", "deferred"};

json_t *document_mail(const struct result *result)
{
    json_t *messages = json_array();
    for_each (letter, result->letters)
        json_array_append_new(
            messages,
            DOCUMENT({"to", text_to_json(letter->to)}, {"warned", texts_to_json(letter->warned)},
                     {"deleted", texts_to_json(letter->deleted)},
                     {"outcome", json_string(letter_outcome_names[letter->outcome])},
                     {"error", text_to_json(letter->problem)},
                     {"fallback", text_to_json(letter->instead)}));
    return DOCUMENT({"messages", messages},
                    {"withoutContact", texts_to_json(result->without_contact)});
}

json_t *document_summary(const struct result *result)
{
    const struct summary *summary = &result->summary;
    json_t *waste = json_array();
    for_each_row (row, result->db, sql_report_waste)
        json_array_append_new(waste, document_columns(row));
    return DOCUMENT({"volumes", json_integer(summary->volumes)},
                    {"bytes", json_integer(summary->bytes)}, {"waste", waste},
                    {"stages", json_incref(summary->stages)},
                    {"strandedVolumes", json_integer(summary->stranded_volumes)},
                    {"strandedBytes", json_integer(summary->stranded_bytes)},
                    {"strandedMonthlyCost", json_incref(summary->stranded_monthly_cost)},
                    {"stuckSets", json_integer(summary->stuck_sets)},
                    {"stuckDeployments", json_integer(summary->stuck_deployments)},
                    {"blockedWorkspaces", json_integer(summary->blocked_workspaces)},
                    {"states", json_incref(summary->states)},
                    {"storage", with_totals(json_object(), summary->totals)},
                    {"freed", document_total(&summary->totals[TOTAL_FREED])});
}

json_t *document_owner(const char *kind_id, const char *name)
{
    return kind_id ? DOCUMENT({"kind", json_stringn(kind_id, strcspn(kind_id, "."))},
                              {"name", json_string(text_or(name, ""))})
                   : json_null();
}

json_t *document_volume(const struct result_claim *volume)
{
    const struct claim *claim = &volume->claim;
    const struct holder *owner = former_owner(claim);
    return DOCUMENT(
        {"namespace", text_to_json(claim->meta.namespace)},
        {"name", text_to_json(claim->meta.name)}, {"uid", text_to_json(claim->meta.uid)},
        {"state", json_string(claim_state_names[claim->state])},
        {"class", json_string(claim_class_names[claim->class])},
        {"bytes", document_number(claim->bytes)}, {"reason", text_to_json(claim->reason)},
        {"idleSince", document_time(claim->idle_since)},
        {"idleSeconds", document_number(volume->countdown.idle_seconds)},
        {"storageClass", text_to_json(claim->storage_class)},
        {"createdAt", document_time(claim->created_at)}, {"dueAt", document_time(volume->due_at)},
        {"contact", text_to_json(claim->contact)},
        {"monthlyCost", json_incref(volume->monthly_cost)},
        {"formerOwner", owner ? document_owner(owner->kind, owner->name) : NULL},
        {"seenMounted", json_boolean(claim->memory.mounted)},
        {"neverBound", claim->never_bound.known ? json_boolean(claim->never_bound.value) : NULL},
        {"blockedBy", text_to_json(claim->memory.owner.blocked_by)},
        {"onlyByName", text_to_json(volume->by_name)}, {"holders", texts_to_json(claim->holders)},
        {"deletedAt", document_time(volume->deleted_at)},
        {"lastUsedAt", document_time(volume->last_used_at)},
        {"policy", text_to_json(claim->memory.policy)},
        {"traces", texts_to_json(claim->memory.traces)},
        {"usedBytes", document_number(claim->memory.usage.used)},
        {"purgeAt", document_time(volume->purge_at)},
        {"heldBy", volume->held_by ? json_string(held_by_names[volume->held_by]) : NULL},
        {"stage", json_string(stage_names[volume->stage])});
}

json_t *document_finding(const struct result_finding *finding)
{
    return DOCUMENT(
        {"rule", text_to_json(finding->rule)},
        {"severity", json_string(severity_names[finding->severity])},
        {"kind", text_to_json(finding->kind)}, {"namespace", text_to_json(finding->namespace)},
        {"name", text_to_json(finding->name)}, {"cause", text_to_json(finding->cause)},
        {"message", text_to_json(finding->message)}, {"advice", text_to_json(finding->advice)},
        {"since", document_time(finding->since)},
        {"policy", json_incref(field(finding->details, "policy"))});
}

json_t *document_action(const struct action *action)
{
    const struct action_details *details =
        action->details ? action->details : &(struct action_details){0};
    int64_t revert_to = details->revert_to;
    return DOCUMENT(
        {"action", text_to_json(action->name)}, {"kind", text_to_json(action->kind)},
        {"namespace", text_to_json(shown_namespace(action))},
        {"name", text_to_json(action->object.name)},
        {"outcome", json_string(outcome_names[action->outcome])},
        {"reason", text_to_json(action->reason)},
        {"heldBy", action->held_by ? json_string(held_by_names[action->held_by]) : NULL},
        {"dueAt", document_time(action->due_at)}, {"at", document_time(action->at)},
        {"effect", text_to_json(action->effect)},
        {"uid", text_to_json(text_or(action->object.uid, NULL))},
        {"named", action->details ? json_boolean(details->named) : NULL},
        {"bytes", document_number(details->bytes)},
        {"monthlyCost", json_incref(details->monthly_cost)},
        {"claimUid", text_to_json(details->claim_uid)},
        {"revertTo", revert_to ? json_integer(revert_to) : NULL},
        {"actor", text_to_json(details->actor)}, {"job", text_to_json(details->job)},
        {"policy", text_to_json(details->policy)}, {"contact", text_to_json(details->contact)},
        {"claim", text_to_json(details->claim)},
        {"mailedTo", text_to_json(details->told.mailed_at ? details->told.mail : NULL)},
        {"mailedAt", document_time(details->told.mailed_at)},
        {"remindedAt", document_time(details->told.reminded_at)},
        {"overrides", text_to_json(details->overrides)});
}
