#include "embedded.h"
#include "terminal.h"

enum { LABEL_WIDTH = 14 };

struct change {
    int64_t at, snapshot;
    const char *state, *reason;
};

struct explanation {
    const struct result *result;
    struct object_meta meta;
    const struct result_claim *volume; /* NULL when it is gone */
    LIST(struct change) timeline;
    struct actions actions;
    const char *state, *next;
};

static void add_change(struct pool *pool, struct explanation *story, int64_t at, int64_t snapshot,
                       const char *state, const char *reason)
{
    size_t count = story->timeline.count;
    const struct change *last = count ? &story->timeline.items[count - 1] : NULL;
    if (!last || !text_equal(last->state, state) || !text_equal(last->reason, reason))
        *list_add(pool, story->timeline) =
            (struct change){at, snapshot, state, text_or(reason, "")};
}

/* Identity is the uid: a claim that was made again under the same name starts its own story. */
static void load_timeline(struct pool *pool, struct explanation *story)
{
    struct rows verdicts =
        db_rows(pool, story->result->db, sql_report_timeline, ARGS(object_meta, &story->meta));
    const struct row *last = NULL;
    for_each (verdict, verdicts) {
        if (last && !text_equal(row_text(last, "uid"), row_text(verdict, "uid")))
            story->timeline.count = 0;
        add_change(pool, story, row_number(verdict, "first_at"),
                   row_number(verdict, "first_snapshot"), row_text(verdict, "state"),
                   row_text(verdict, "reason"));
        last = verdict;
    }
    if (last && !story->volume)
        add_change(pool, story, row_number(last, "ended_at"), row_number(last, "last_snapshot") + 1,
                   "gone", "it no longer exists");
}

static const char *next_for(struct pool *pool, const struct result_claim *volume,
                            const struct policy *policy)
{
    if (!volume)
        return "The PVC no longer exists. If its volume is in quarantine, stranded restore lists "
               "it.";
    const struct claim *claim = &volume->claim;
    switch (claim->state) {
    case CLAIM_UNKNOWN:
        return "Nothing. It is not deleted until a scan can list everything that might use it.";
    case CLAIM_TERMINATING:
        return "Kubernetes removes it once its finalizers are gone. That cannot be undone.";
    case CLAIM_IN_USE:
        return "Nothing: a PVC that is in use is never deleted.";
    case CLAIM_HELD:
        if (claim_counts_down(claim))
            break;
        if (claim->holders.count == 0)
            return "Nothing yet. Scans check whether it is unused once it is older than minAge.";
        return "Nothing while it is held. The grace period starts when nothing refers to it any "
               "more.";
    case CLAIM_PROTECTED:
        return "Nothing while it is protected. The grace period starts when the protection ends.";
    case CLAIM_LEFTOVER:
    case CLAIM_ORPHAN:
        break;
    }
    const struct volume_policy *settings = claim_policy(policy, claim);
    struct short_text due = time_format(volume->due_at);
    if (volume->by_name)
        return pool_format(
            pool,
            "It is never deleted unattended, only by stranded clean --apply pvc/NAME, because %s.",
            volume->by_name);
    if (!volume->due_at && volume->held_by != HELD_BY_CLASS)
        return pool_format(pool, "No unattended run deletes it while %s.",
                           phrase_held_by(volume->held_by));
    if (!volume->due_at)
        return pool_format(
            pool,
            "It is never deleted unattended, because its class, %s, is not in volumes.delete.",
            claim_class_names[claim->class]);
    if (claim->memory.retirement.at)
        return pool_format(
            pool,
            "It was retired, and a cleanup deletes it from %s, unless it is used before then.",
            due.text);
    if (claim->never_bound.value)
        return pool_format(pool,
                           "It was never bound, so it holds no data. A cleanup can delete it from "
                           "%s, when scans have seen it unused for %s.",
                           due.text, duration_format(settings->never_bound_grace).text);
    return pool_format(pool,
                       "If it stays unused, a cleanup can delete it from %s at the earliest: scans "
                       "must see it unused for %s, and its owner gets %s of notice.",
                       due.text, duration_format(settings->grace).text,
                       duration_format(settings->notice).text);
}

/* The run that took the snapshot, or a restore since, may have changed what the snapshot shows. */
static void follow_journal(struct pool *pool, struct explanation *story)
{
    const struct result_claim *volume = story->volume;
    const char *name = pool_format(pool, "%s/%s", story->meta.namespace, story->meta.name);
    for_each (action, story->actions) {
        bool counts = action->outcome == OUTCOME_DONE &&
                      (!volume || action->at >= story->result->snapshot.taken_at);
        if (!counts || (volume && !volume->deleted_at))
            continue;
        if (action->leaves == STAGE_QUARANTINED) {
            story->state = "deleted, and in quarantine";
            story->next = pool_format(pool,
                                      "The PVC was deleted, and its volume is in quarantine. To "
                                      "get it back: stranded restore %s",
                                      name);
        } else if (action->leaves == STAGE_GONE) {
            story->state = "gone";
            story->next = text_equal(action->kind, kind_volume.name)
                              ? "The PVC was deleted and its volume purged, and that "
                                "PersistentVolume is gone."
                              : "The PVC was deleted, and no volume of it is in quarantine.";
        } else if (action->leaves == STAGE_PURGING) {
            story->state = "purging";
            story->next = "The PVC was deleted and its volume purged. No scan has yet seen its "
                          "provisioner delete it.";
        } else if (action->leaves == STAGE_WANTED && text_equal(action->kind, kind_claim.name)) {
            story->state = "restored";
            story->next = pool_format(
                pool, "Its volume was restored, as PVC %s. The next scan reports on that PVC.",
                action->object.name);
        }
    }
}

const struct explanation *report_explanation_load(struct result *result, struct object_meta claim,
                                                  struct error *err)
{
    struct pool *pool = &result->pool;
    struct explanation *story = pool_alloc(pool, sizeof *story);
    *story = (struct explanation){.result = result, .meta = claim};
    story->volume = result_find_claim(pool, result, claim.namespace, claim.name);
    bool covered = coverage_has_claims(&result->snapshot.coverage, claim.namespace);
    if (covered)
        load_timeline(pool, story);
    if (result->snapshot.source == SOURCE_CLUSTER)
        story->actions = journal_read_of_claim(pool, result->db, claim);
    if (db_check(result->db, err) < 0)
        return NULL;
    if (story->timeline.count == 0 && story->actions.count == 0) {
        error_write(err,
                    covered ? "no PVC %s/%s was seen up to scan %lld"
                            : "%s/%s is not covered by scan %lld",
                    claim.namespace, claim.name, (long long)result->snapshot.id);
        return NULL;
    }
    story->next = next_for(pool, story->volume, result->policy);
    story->state = story->volume ? claim_state_names[story->volume->claim.state] : "gone";
    follow_journal(pool, story);
    return story;
}

void report_explanation_json(const struct explanation *story)
{
    json_t *timeline = json_array();
    for_each (change, story->timeline)
        json_array_append_new(timeline, DOCUMENT({"at", document_time(change->at)},
                                                 {"snapshot", json_integer(change->snapshot)},
                                                 {"state", json_string(change->state)},
                                                 {"reason", json_string(change->reason)}));
    json_t *actions = json_array();
    for_each (action, story->actions)
        json_array_append_new(actions, document_action(action));
    json_print_document(
        DOCUMENT({"schemaVersion", json_integer(1)}, {"snapshot", document_snapshot(story->result)},
                 {"claim", TO_JSON(object_meta, &story->meta, NULL)},
                 {"volume", story->volume ? document_volume(story->volume) : NULL},
                 {"timeline", timeline}, {"actions", actions}, {"next", json_string(story->next)}));
}

static void print_volume(const struct result_claim *volume)
{
    const struct claim *claim = &volume->claim;
    const struct holder *owner = former_owner(claim);
    scoped_text *size =
        text_format("%s", claim->bytes.known ? phrase_size(claim->bytes).text : "unknown");
    if (claim->storage_class)
        text_append(&size, ", ", "storage class %s", claim->storage_class);
    if (volume->monthly_cost)
        text_append(&size, ", ", "%.2f a month", json_number_value(volume->monthly_cost));

    putchar('\n');
    terminal_field("Why", LABEL_WIDTH, "%s", claim->reason);
    terminal_field("Stage", LABEL_WIDTH, "%s", stage_names[volume->stage]);
    for_each (holder, claim->holders)
        terminal_field(holder == claim->holders.items ? "Held by" : "", LABEL_WIDTH, "%s", *holder);
    for_each (trace, claim->memory.traces)
        terminal_field(trace == claim->memory.traces.items ? "Traces" : "", LABEL_WIDTH, "%s",
                       *trace);
    if (owner)
        terminal_field("Former owner", LABEL_WIDTH, "%.*s %s", (int)strcspn(owner->kind, "."),
                       owner->kind, text_or(owner->name, ""));
    else if (claim->memory.owner.blocked_by)
        terminal_field("Last blocked", LABEL_WIDTH, "by %s", claim->memory.owner.blocked_by);
    terminal_field("Contact", LABEL_WIDTH, "%s", text_or(claim->contact, "unknown"));
    terminal_field("Class", LABEL_WIDTH, "%s", claim_class_names[claim->class]);
    if (claim->memory.policy)
        terminal_field("Policy", LABEL_WIDTH, "%s", claim->memory.policy);
    terminal_field("Size", LABEL_WIDTH, "%s", size);
    if (claim->memory.usage.used.known)
        terminal_field("Used", LABEL_WIDTH, "%s", phrase_size(claim->memory.usage.used).text);
    terminal_field("Created", LABEL_WIDTH, "%s",
                   claim->created_at ? time_format(claim->created_at).text : "unknown");
    if (volume->last_used_at)
        terminal_field("Last used", LABEL_WIDTH, "%s", time_format(volume->last_used_at).text);
    terminal_field("Data", LABEL_WIDTH, "%s",
                   claim->never_bound.value ? "none: it was never bound"
                   : claim->memory.mounted  ? "probably holds data: it was seen mounted"
                                            : "may hold data, though it was never seen mounted");
    if (claim->idle_since)
        terminal_field("Unused", LABEL_WIDTH, "%s observed, since %s",
                       duration_format(volume->countdown.idle_seconds.value).text,
                       time_format(claim->idle_since).text);
}

void report_explanation_table(const struct explanation *story)
{
    const struct result_claim *volume = story->volume;
    const struct snapshot *snapshot = &story->result->snapshot;
    terminal_print(BOLD, 0, "%s/%s: %s", story->meta.namespace, story->meta.name, story->state);
    terminal_print(DIM, 0, "As of scan %lld, taken %s; observed since %s", (long long)snapshot->id,
                   time_format(snapshot->taken_at).text,
                   time_format(snapshot->observed_since).text);
    if (volume)
        print_volume(volume);
    terminal_heading(BOLD, "TIMELINE");
    for_each (change, story->timeline) {
        terminal_line(PLAIN, "  %s  %s", change->at ? time_format(change->at).text : "(later)",
                      change->state);
        terminal_print(DIM, 4, "%s", change->reason);
    }
    print_journal(story->actions);
    terminal_heading(BOLD, "NEXT");
    terminal_print(PLAIN, 2, "%s", story->next);
    if (volume && volume->claim.idle_since && !volume->deleted_at) {
        scoped_text *annotate = suggest_kubectl("annotate", "pvc", story->meta);
        terminal_print(PLAIN, 2, "To keep it:");
        terminal_line(PLAIN, "    %s stranded/keep=true", annotate);
    }
}
