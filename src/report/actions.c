/* Actions, for people. */
#include "terminal.h"

static bool went_wrong(const struct action *action)
{
    return action->outcome == OUTCOME_FAILED || action->outcome == OUTCOME_REFUSED;
}

void print_action(const struct action *action, bool dated)
{
    scoped_pool pool = {0};
    const char *name = phrase_name(&pool, shown_namespace(action), action->object.name);
    scoped_text *title =
        dated && action->at ? text_format("%s", time_format(action->at).text) : NULL;
    text_append(&title, " ", "%s %s: %s", action->name, name, outcome_names[action->outcome]);
    if (action->held_by)
        text_append(&title, " ", "(%s)", held_by_names[action->held_by]);
    if (action->held_by && action->due_at)
        text_append(&title, ", ", "due %s", time_format(action->due_at).text);
    if (action->effect)
        text_append(&title, "; ", "later: %s",
                    text_equal(action->effect, "the quarantine is over") ? "restored or purged"
                                                                         : action->effect);
    enum style style = action->outcome == OUTCOME_SKIPPED ? PLAIN : BOLD;
    terminal_print(went_wrong(action) ? RED : style, 2, "%s", title);
    terminal_advice("", 4, text_or(action->reason, ""));
    const struct action_details *details = dated ? action->details : NULL;
    if (!details)
        return;
    scoped_text *who = text_format("%s, by %s", details->named ? "named" : "unattended",
                                   text_or(details->actor, "a user who was not recorded"));
    if (details->job)
        text_append(&who, " ", "in Job %s", details->job);
    if (details->policy)
        text_append(&who, "; ", "policy %s", details->policy);
    if (details->told.mailed_at)
        text_append(&who, "; ", "%s was mailed at %s", text_or(details->told.mail, "its contact"),
                    time_format(details->told.mailed_at).text);
    terminal_print(DIM, 4, "%s", who);
}

void print_journal(struct actions actions)
{
    if (actions.count > 0)
        terminal_heading(BOLD, "ACTIONS");
    for_each (action, actions)
        print_action(action, true);
}

/* NOLINTBEGIN(bugprone-sizeof-expression): it is an array of pointers */
const struct action **sort_actions(struct pool *pool, struct actions actions,
                                   int (*compare)(const void *, const void *))
{
    const struct action **sorted = pool_alloc(pool, (actions.count + 1) * sizeof *sorted);
    for (size_t i = 0; i < actions.count; i++)
        sorted[i] = &actions.items[i];
    if (compare)
        qsort(sorted, actions.count, sizeof *sorted, compare);
    return sorted;
}
/* NOLINTEND(bugprone-sizeof-expression) */

/* What the re-check stopped comes first, then what falls due soonest. */
static int by_urgency(const void *left, const void *right)
{
    const struct action *a = *(const struct action *const *)left;
    const struct action *b = *(const struct action *const *)right;
    if ((a->held_by == HELD_BY_RECHECK) != (b->held_by == HELD_BY_RECHECK))
        return a->held_by == HELD_BY_RECHECK ? -1 : 1;
    if (a->due_at != b->due_at)
        return !b->due_at || (a->due_at && a->due_at < b->due_at) ? -1 : 1;
    return (a > b) - (a < b);
}

void print_actions(struct actions actions, bool held_back)
{
    scoped_pool pool = {0};
    /* What is changed is always shown whole. */
    int64_t limit = held_back ? terminal_row_limit() : INT64_MAX;
    int64_t total = 0;
    for (const struct action **at = sort_actions(&pool, actions, held_back ? by_urgency : NULL);
         *at; at++) {
        if (((*at)->outcome == OUTCOME_SKIPPED) != held_back)
            continue;
        if (total == 0)
            terminal_heading(BOLD, held_back ? "SKIPPED" : "ACTIONS");
        if (total++ < limit)
            print_action(*at, false);
    }
    terminal_rest(total, limit);
}

int64_t print_action_totals(struct actions actions, bool applied)
{
    enum outcome aim = applied ? OUTCOME_DONE : OUTCOME_PLANNED;
    long long acted = 0;
    long long skipped = 0;
    long long wrong = 0;
    quantity freed = 0;
    for_each (action, actions) {
        acted += action->outcome == aim;
        skipped += action->outcome == OUTCOME_SKIPPED;
        wrong += went_wrong(action);
        if ((action->outcome == OUTCOME_PLANNED || action->outcome == OUTCOME_DONE) &&
            action->details && action->type->deletes)
            freed = quantity_add(freed, QUANTITY_ONE, action->details->bytes.value);
    }
    scoped_text *line = text_format("%s%lld action%s %s", applied ? "" : "Dry run: ", acted,
                                    text_plural(acted), outcome_names[aim]);
    if (freed)
        text_append(&line, ", ", "freeing %s of quota",
                    quantity_describe_bytes(quantity_units(freed)).text);
    text_append(&line, "; ", "%lld skipped", skipped);
    if (wrong)
        text_append(&line, "; ", "%lld refused or failed", wrong);
    terminal_print(BOLD, 0, "%s", line);
    return acted;
}

static void print_freed_by(struct actions actions, const struct action_type *type, enum outcome aim)
{
    long long count = 0;
    long long priced = 0;
    quantity bytes = 0;
    double cost = 0;
    for_each (action, actions) {
        if (action->type != type || action->outcome != aim)
            continue;
        count++;
        const struct action_details *details = action->details;
        bool frees = !details->never_bound && !details->keeps_data;
        priced += !frees || details->monthly_cost;
        bytes = quantity_add(bytes, QUANTITY_ONE, frees ? details->bytes.value : 0);
        cost += frees ? json_number_value(details->monthly_cost) : 0;
    }
    scoped_text *line =
        text_format("%lld %s%s %s%s: %s", count, type->deletes ? "PVC" : "volume",
                    text_plural(count), aim == OUTCOME_DONE ? "" : "would be ", type->frees,
                    quantity_describe_bytes(quantity_units(bytes)).text);
    if (cost > 0)
        text_append(&line, ", ", priced < count ? "at least %.2f a month" : "%.2f a month", cost);
    if (count > 0)
        terminal_print(BOLD, 0, "%s, freed when the %s", line,
                       type->leads_to == STAGE_PURGING ? "provisioner has deleted the storage"
                                                       : "quarantine ends");
}

void print_freed(struct actions actions, bool applied)
{
    putchar('\n');
    for (const struct action_type *const *type = action_types; *type; type++)
        if ((*type)->frees)
            print_freed_by(actions, *type, applied ? OUTCOME_DONE : OUTCOME_PLANNED);
}
