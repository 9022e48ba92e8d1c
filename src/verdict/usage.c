/* What Prometheus has of a claim. Its silence changes nothing. */
#include "embedded.h"
#include "evidence.h"

/* A verdict is stored anew when it changes, so a figure follows only steps of a hundredth. */
enum { STEPS = 100 };

/* EFS measures the folder, and gives exabytes as its capacity. */
#define BOUNDLESS (1LL << 60)

static struct usage usage_of(const struct row *row, int64_t size)
{
    int64_t capacity = row_number(row, "capacity");
    struct optional used = row_optional(row, "used");
    /* A file system takes some of its disk for itself. */
    bool is_own =
        capacity >= size - size / 5 && capacity - size <= size / 20 && !row_flag(row, "has_twin");
    if (is_own && used.known && capacity > 0)
        return (struct usage){used, KNOWN(capacity)};
    return capacity >= BOUNDLESS ? (struct usage){.used = used} : (struct usage){0};
}

void usage_read(struct evidence *evidence)
{
    if (!evidence->evaluation->policy->prometheus.url)
        return;
    struct claim *claim = evidence->claim;
    const struct row *row = db_row(evidence->pool, evidence->evaluation->db, sql_verdict_usage,
                                   ARGS(object_meta, &claim->meta));
    int64_t created = evidence->facts->object.created;
    int64_t seen_at = time_earlier(evidence->evaluation->now, row_number(row, "seen_at"));
    if (seen_at >= created)
        evidence->event_at = time_later(evidence->event_at, seen_at);
    /* Its times are rounded up to the hour, and an earlier claim may have had this name. */
    int64_t measured_at = row_number(row, "measured_at");
    if (!measured_at || (measured_at - HOUR_SECONDS < created && !evidence->user))
        return;
    struct usage fresh = usage_of(row, claim->bytes.value);
    struct usage *known = &claim->memory.usage;
    if (fresh.used.known != known->used.known || fresh.capacity.value != known->capacity.value ||
        llabs(fresh.used.value - known->used.value) > claim->bytes.value / STEPS)
        *known = fresh;
}
