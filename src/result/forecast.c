/* Runs the life cycle and the daily limits on a simulated clock, with one run each hour. */
#include "embedded.h"
#include "result.h"

/* Past that, only what `forecast --days` asks for is worth the time. */
enum { RUN_LIMIT = 120 * 24 };

struct item {
    struct volume volume;
    struct prospect prospect;
    struct share *namespace;
    int64_t id, earliest_at, wake_at, warn_at, due_at, purge_at;
    enum held_by held_by;
    bool has_waited; /* for the limits */
    double turn;
};

/* Of the limits, in one namespace. */
struct share {
    double volumes, bytes;
};

struct outlay {
    struct share *namespace;
    int64_t at, bytes;
};

struct simulation {
    struct pool pool;
    const struct policy *policy;
    struct ledger ledger;
    LIST(struct item) items; /* the longest idle first */
    LIST(struct share *) namespaces;
    json_t *places; /* of those, by name */
    LIST(struct outlay) spent;
    LIST(struct item *) queue;
    struct item *item; /* that is being walked */
    struct pool *scratch;
};

static struct share *namespace_called(struct simulation *run, const char *name)
{
    if (!json_object_get(run->places, name)) {
        set_int(run->places, name, (int64_t)run->namespaces.count);
        *list_add(&run->pool, run->namespaces) = pool_alloc(&run->pool, sizeof(struct share));
    }
    return run->namespaces.items[json_integer_value(json_object_get(run->places, name))];
}

static int64_t stake(const struct item *item)
{
    return item->volume.never_bound ? 0 : item->volume.bytes.value;
}

static bool take(void *context, const struct volume *volume, struct move move)
{
    struct simulation *run = context;
    struct item *item = run->item;
    if (move.stride != STRIDE_WARN && move.stride != STRIDE_ARCHIVE && move.stride != STRIDE_DELETE)
        return true;
    bool never_fits = move.held_by == HELD_BY_LIMITS;
    move = limits_apply(run->scratch, &run->ledger, volume, move);
    item->held_by = move.held_by;
    item->wake_at = move.held_by && !never_fits ? move.due_at : 0;
    if (move.held_by == HELD_BY_LIMITS && !never_fits) {
        item->has_waited = true;
        item->wake_at = volume->now;
    } else if (move.held_by == HELD_BY_GRACE && !volume->never_bound &&
               !volume->countdown.warned_at) {
        item->wake_at =
            time_later(volume->now, volume->now + volume->policy->grace - volume->policy->notice -
                                        volume->countdown.idle_seconds.value);
    } else if (!move.held_by && move.stride == STRIDE_WARN) {
        item->warn_at = volume->now;
        volume_advance(&run->pool, &item->volume, STRIDE_WARN);
        item->volume.countdown.own_mark = true;
        item->volume.countdown.unmailed_mark = NULL;
    } else if (!move.held_by && move.stride == STRIDE_DELETE) {
        item->due_at = item->has_waited ? volume->now : item->earliest_at;
        *list_add(&run->pool, run->spent) =
            (struct outlay){item->namespace, volume->now, stake(item)};
    }
    return !move.held_by;
}

static int by_turn(const void *left, const void *right)
{
    const struct item *a = *(struct item *const *)left;
    const struct item *b = *(struct item *const *)right;
    return a->turn != b->turn ? (a->turn > b->turn) - (a->turn < b->turn) : (a > b) - (a < b);
}

static bool can_move(struct simulation *run, const struct item *item)
{
    bool warns = !item->volume.countdown.warned_at && !item->volume.never_bound;
    return item->wake_at && item->wake_at <= run->ledger.now &&
           (item->held_by != HELD_BY_LIMITS ||
            limits_have_room(&run->ledger, &item->volume, warns ? STRIDE_WARN : STRIDE_DELETE));
}

/* As in the query plan_claims: warnings that stand come first, and then namespaces take turns. */
static void line_up(struct simulation *run)
{
    int64_t now = run->ledger.now;
    double byte_limit = (double)time_later(1, run->policy->limits.storage_bytes);
    for_each (namespace, run->namespaces)
        **namespace = (struct share){0};
    for_each (spending, run->spent) {
        spending->namespace->volumes += spending->at > now - DAY_SECONDS;
        spending->namespace->bytes +=
            spending->at > now - DAY_SECONDS ? (double)spending->bytes : 0;
    }
    run->queue.count = 0;
    for_each (item, run->items) {
        struct share *share = item->namespace;
        if (item->due_at || !item->earliest_at)
            continue;
        share->volumes++;
        share->bytes += (double)stake(item) <= byte_limit ? (double)stake(item) : 0;
        double by_count = share->volumes / (double)time_later(1, run->policy->limits.volumes);
        item->turn = by_count > share->bytes / byte_limit ? by_count : share->bytes / byte_limit;
        item->turn = item->volume.countdown.warned_at ? -1 / item->turn : item->turn;
        if (item->wake_at && (item->wake_at <= now || item->volume.countdown.warned_at))
            *list_add(&run->pool, run->queue) = item;
    }
    if (run->queue.count > 0)
        qsort(run->queue.items, run->queue.count, sizeof(void *), by_turn);
}

static void walk(struct simulation *run, struct item *item)
{
    scoped_pool pool = {0};
    item->volume.countdown.idle_seconds.value += run->ledger.now - item->volume.now;
    item->volume.now = run->ledger.now;
    item->wake_at = 0;
    run->item = item;
    run->scratch = &pool;
    volume_walk(&pool, item->volume, BY_RUN, take, run);
}

static void clean_once(struct simulation *run)
{
    ledger_open(&run->ledger);
    line_up(run);
    for_each (item, run->queue)
        if ((*item)->volume.countdown.warned_at || can_move(run, *item))
            walk(run, *item);
}

static void load(struct simulation *run, const struct result *result)
{
    struct pool *pool = &run->pool;
    int64_t now = run->ledger.now;
    for_each_row (row, result->db, sql_result_spent, ARG(spends, spending_names[SPENDS_VOLUMES]))
        *list_add(pool, run->spent) =
            (struct outlay){namespace_called(run, row_text(row, "namespace")),
                            row_number(row, "at"), row_number(row, "bytes")};
    for_each_row (row, result->db, sql_result_counting_down) {
        const struct result_claim *stored = FROM_ROW(result_claim, row);
        struct item *item = list_add(pool, run->items);
        *item = (struct item){volume_of_claim(result->policy, &stored->claim, now),
                              stored->claim.memory.prospect,
                              namespace_called(run, stored->claim.meta.namespace),
                              row_number(row, "id"),
                              stored->earliest_at,
                              .wake_at = now};
        /* Only numbers outlast the row; of a text, it matters only whether there is one. */
        struct volume *volume = &item->volume;
        volume->meta = volume->claim = (struct object_meta){"", "", ""};
        volume->summary = volume->verdict.reason = "";
        volume->contact = volume->verdict.policy = NULL;
        volume->retirement =
            (struct retirement){.at = volume->retirement.at, .date = volume->retirement.date};
        volume->mark = volume->warning = pool_copy(pool, volume->warning);
        volume->countdown = stored->countdown;
        volume->countdown.unmailed_mark = volume->countdown.mailed_mark = NULL;
        volume->verdict.only_by_name = stored->by_name ? "" : NULL;
        volume->verdict.unsearched = item->prospect.deletion == HELD_BY_UNSEARCHED;
        volume->obstacle = item->prospect.deletion == HELD_BY_QUARANTINE ? "" : NULL;
        volume->no_archive = item->prospect.deletion == HELD_BY_ARCHIVE ? "" : NULL;
        if (!item->earliest_at)
            walk(run, item);
    }
}

/* The first full hour from `now` at which something waits to be looked at; or 0. */
static int64_t next_run(struct simulation *run, bool *has_work)
{
    int64_t now = run->ledger.now;
    int64_t first = 0;
    *has_work = false;
    for_each (item, run->items) {
        if (item->wake_at && (!first || item->wake_at < first))
            first = item->wake_at;
        *has_work = *has_work || can_move(run, item);
    }
    return first
               ? now + time_later(1, (first - now + HOUR_SECONDS - 1) / HOUR_SECONDS) * HOUR_SECONDS
               : 0;
}

void result_forecast(const struct result *result, int64_t days)
{
    struct simulation run = {.policy = result->policy};
    run.ledger = result_ledger(&run.pool, result);
    run.places = pool_json(&run.pool, json_object());
    load(&run, result);
    int64_t end = run.ledger.now + days * DAY_SECONDS;
    for (int64_t runs = 0; runs < RUN_LIMIT || run.ledger.now < end; runs++) {
        bool has_work = false;
        int64_t next = next_run(&run, &has_work);
        if (has_work) {
            clean_once(&run);
            next = next_run(&run, &has_work);
        }
        if (!next)
            break;
        ledger_advance(&run.ledger, next);
    }
    for_each (item, run.items) {
        bool is_purged = item->due_at && !item->prospect.purge && !item->volume.never_bound;
        db_run(result->db, sql_result_set_dates, ARG(id, item->id), ARG(warn_at, item->warn_at),
               ARG(due_at, item->due_at),
               ARG(purge_at, is_purged ? item->due_at + item->volume.verdict.period : 0),
               ARG(held_by, held_by_names[item->due_at    ? item->prospect.purge
                                          : item->wake_at ? HELD_BY_LIMITS
                                                          : item->held_by]));
    }
    pool_clear(&run.pool);
}
