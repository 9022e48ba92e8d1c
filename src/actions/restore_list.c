/* The volumes that can be restored, and the plan of `restore`. */
#include "types.h"

#include <time.h>

struct listing {
    struct pool *pool;
    const struct policy *policy;
    struct restorables *volumes;
    bool of_contents;
    size_t before;
};

static int list_item(void *context, json_t *volume, struct error *err)
{
    (void)err;
    const struct listing *listing = context;
    struct pool *pool = listing->pool;
    scoped_pool scratch = {0};
    const struct quarantine_record *record = restore_record(&scratch, volume);
    if (!record)
        return 0;
    struct quarantine_facts marks = quarantine_facts_of(&scratch, volume);
    bool retained = !record->override_retain && text_equal(record->reclaim_policy, "Retain");
    /* A run that is configured like this one would extend it. */
    const struct volume_policy *policy = &policy_named(listing->policy, record->policy)->volumes;
    int64_t period =
        time_later(marks.seconds,
                   policy->quarantine_is_set || !record->seconds.known ? policy->quarantine : 0);
    bool is_content = listing->of_contents;
    if (is_content && field(volume, "metadata.deletionTimestamp"))
        return 0;
    struct volume seen = {
        .is_content = is_content,
        .now = time(NULL),
        .claim = *FROM_JSON(object_meta, &scratch, field(volume, "spec.claimRef")),
        .state = field_text(volume, "status.phase"),
        .quarantine = marks,
        .verdict = {marks.held_at || marks.made_again ? STANCE_WANTED
                    : retained                        ? STANCE_RETAINED
                                                      : STANCE_CLEAR,
                    .archive = policy->archive, .takes_dormant = true, .period = period,
                    .purges_retained = marks.override_retain, .opted_in = true}};
    quantity bytes = 0;
    quantity_from_json(field(volume, is_content ? "status.restoreSize" : "spec.capacity.storage"),
                       &bytes);
    *list_add(pool, *listing->volumes) = (struct restorable){
        .namespace = pool_copy(pool, record->claim.namespace),
        .name = pool_copy(pool, record->claim.name),
        .volume = pool_copy(pool, field_string(volume, "metadata.name")),
        .bytes = quantity_units(bytes),
        .phase = pool_copy(pool, field_string(volume, "status.phase")),
        .former_owner = pool_copy(pool, record->former_owner),
        .contact = pool_copy(pool, record->contact),
        .deleted_at = pool_copy(pool, record->at),
        .purge_at = time_later(volume_purge_at(&seen), volume_archive_end(&seen)),
        .is_content = is_content,
        .restored = marks.restored && !marks.restoring,
        .source = pool_copy(pool, record->volume),
        .restoring = !marks.restoring || text_equal(marks.restoring_in, marks.claim.namespace)
                         ? pool_copy(pool, marks.restoring)
                         : pool_format(pool, "%s/%s", marks.restoring_in, marks.restoring),
        .held_at = pool_copy(pool, marks.held_at),
        .reclaim_policy = pool_copy(pool, record->reclaim_policy),
        .retained = retained,
        .stage = volume_stage(&seen),
        .uid = pool_copy(pool, field_string(volume, "metadata.uid")),
        .claim_uid = pool_copy(pool, record->claim.uid)};
    return 0;
}

static void list_discard(void *context)
{
    const struct listing *listing = context;
    listing->volumes->count = listing->before;
}

int restore_list(struct pool *pool, const struct gate *gate, struct restorables *volumes,
                 struct error *err)
{
    struct listing listing = {pool, gate->policy, volumes, .of_contents = false};
    struct pager pager = {.path = "/api/v1/persistentvolumes",
                          .kind = kind_volume.name,
                          .item = list_item,
                          .discard = list_discard,
                          .context = &listing};
    if (pager_read(gate->connection->http, &pager, err) < 0)
        return error_wrap(err, "listing persistentvolumes");
    struct step reader = {.gate = gate, .pool = pool};
    listing.of_contents = true;
    listing.before = volumes->count;
    pager = (struct pager){.path = step_path(&reader, &kind_content, NULL, NULL),
                           .kind = kind_content.name,
                           .item = list_item,
                           .discard = list_discard,
                           .context = &listing};
    if (pager.path && pager_read(gate->connection->http, &pager, err) < 0)
        log_message("archives are left out, since volumesnapshotcontents cannot be listed: %s",
                    err->message);
    return 0;
}

static struct action *add_action(struct plan *plan, const struct action_type *type,
                                 struct object_meta object, const struct restorable *volume,
                                 const char *reason)
{
    struct action *action = list_add(&plan->pool, plan->actions);
    *action = (struct action){type->name,
                              type->kind->name,
                              object,
                              OUTCOME_PLANNED,
                              reason,
                              type,
                              .details = pool_alloc(&plan->pool, sizeof *action->details),
                              .at = time(NULL)};
    *action->details = (struct action_details){
        .volume = volume->volume,
        .claim = volume->name,
        .claim_uid = volume->claim_uid,
        .from_content = volume->is_content,
        .own = type->details ? pool_alloc(&plan->pool, type->details()->size) : NULL};
    return action;
}

/* A run that was killed after its last write has left nothing to do. */
static int nothing_to_restore(struct plan *plan, struct step *reader,
                              const struct restore_request *request, const json_t *volume,
                              struct error *err)
{
    struct object_meta meta = {request->namespace, text_or(request->as, request->name), NULL};
    if (!request->name)
        meta = (struct object_meta){field_text(volume, "spec.claimRef.namespace"),
                                    field_string(volume, "spec.claimRef.name"), NULL};
    const json_t *claim = meta.namespace ? step_get(reader, &kind_claim, meta) : NULL;
    const char *source = field_text(claim, "spec.volumeName");
    if (marks_of_claim(&plan->pool, claim).restored &&
        (!request->volume || text_equal(request->volume, source))) {
        struct action *action = add_action(
            plan, &restore_named, meta, &(struct restorable){0},
            pool_format(&plan->pool, "it has been restored already, with PersistentVolume %s",
                        source));
        action->outcome = OUTCOME_SKIPPED;
        action->at = 0;
        return 0;
    }
    if (volume)
        return error_set(
            err, "PersistentVolume %s is %s, and only a Released one can be bound to a new PVC",
            request->volume, text_or(field_text(volume, "status.phase"), "Pending"));
    if (request->volume)
        return error_set(
            err,
            "PersistentVolume %s could not be read: no such volume is in quarantine or Released",
            request->volume);
    return error_set(
        err,
        "no such volume is in quarantine; stranded restore with no argument lists those that are");
}

/* An archive gives way to its own volume, and one that was restored to anything else. */
static struct restorables choose(struct pool *pool, struct restorables all,
                                 const struct restore_request *request, bool restored)
{
    struct restorables matching = {0};
    for_each (entry, all) {
        bool fits = request->volume ? text_equal(entry->volume, request->volume) ||
                                          text_equal(entry->source, request->volume)
                                    : text_equal(entry->namespace, request->namespace) &&
                                          text_equal(entry->name, request->name);
        for_each (earlier, matching)
            fits &= !text_equal(earlier->volume, entry->source);
        if (fits && entry->restored == restored)
            *list_add(pool, matching) = *entry;
    }
    return matching;
}

int restore_plan(struct plan *plan, const struct gate *gate, const struct restore_request *request,
                 struct error *err)
{
    struct pool *pool = &plan->pool;
    struct restorables all = {0};
    if (gate_check_clock(gate->connection, err) < 0 || restore_list(pool, gate, &all, err) < 0)
        return -1;
    struct restorables matching = choose(pool, all, request, false);

    struct step reader = {.gate = gate, .pool = pool};
    const json_t *other =
        request->volume && matching.count == 0 ? get_volume(&reader, request->volume) : NULL;
    if (is_released(other))
        *list_add(pool, matching) = (struct restorable){
            field_string(other, "spec.claimRef.namespace"),
            field_string(other, "spec.claimRef.name"), .volume = request->volume,
            .claim_uid = field_text(other, "spec.claimRef.uid")};
    if (matching.count == 0 && nothing_to_restore(plan, &reader, request, other, err) == 0)
        return 0;
    if (matching.count == 0 && (matching = choose(pool, all, request, true)).count == 0)
        return -1;
    if (matching.count == 1) {
        const struct restorable *chosen = matching.items;
        struct object_meta claim = {text_or(request->namespace, chosen->namespace),
                                    text_or(request->as, text_or(request->name, chosen->name)), ""};
        struct action *action = add_action(
            plan, &restore_named, claim, chosen,
            pool_format(pool, "it is Bound to PersistentVolume %s again, and protected for %d days",
                        chosen->volume, RESTORED_KEEP_DAYS));
        action->details->named = true;
        action->details->names_volume = request->volume;
        return 0;
    }
    scoped_text *names = NULL;
    for_each (entry, matching) {
        text_append(&names, ", ", "%s (deleted %s)", entry->volume, text_or(entry->deleted_at, ""));
        if (!entry->held_at && !entry->is_content)
            add_action(plan, &hold_quarantine,
                       (struct object_meta){entry->namespace, entry->volume, entry->uid}, entry,
                       "the quarantine starts over, since someone tried to restore its PVC");
    }
    return error_set(err, "%zu volumes of that PVC are in quarantine; choose one with --volume: %s",
                     matching.count, names);
}
