/* Reads our marks on claims, namespaces and storage classes. */
#include "marks.h"

/* The mark stranded/only-by-name is a released format, which tells the alarm by these words. */
#define RETAIN_ALARM ", of its storage class, vanished in spite of Retain"

/* Another installation's notice may be longer than this one's by the second. */
enum { SHOWN_VALUE_BYTES = 60, OTHER_NOTICE_LIMIT_SECONDS = 90 * DAY_SECONDS };

LAYOUT(retirement, NONZERO(at), NONZERO(date), MEMBER(uid), MEMBER(overrides));
LAYOUT(promise, NONZERO(quarantine), NONZERO(archive));
LAYOUT(claim_marks, PART(retirement, retirement), PART(promise, promise), MEMBER(delete_after),
       MEMBER(only_by_name), MEMBER(alarm), MEMBER(restored_class), MEMBER(former_owner),
       MEMBER(contact), MEMBER(abandoned), MEMBER(restored), MEMBER(oversized));

/* Whoever set a mark wanted the data, so a value that cannot be read protects it. */
static void read_keep(struct pool *pool, const json_t *marks, const char **keep, int64_t *until)
{
    const json_t *always = json_object_get(marks, MARK_KEEP);
    const json_t *date = json_object_get(marks, MARK_KEEP_UNTIL);
    scoped_text *always_text = scalar_text(always);
    scoped_text *date_text = scalar_text(date);
    int64_t deadline = 0;
    if (date_text && time_parse_deadline(date_text, &deadline))
        *until = time_later(*until, deadline);
    else if (date)
        *keep =
            pool_format(pool, MARK_KEEP_UNTIL ": \"%s\", which is no date and so keeps it for good",
                        pool_take(pool, text_printable(text_or(date_text, ""), SHOWN_VALUE_BYTES)));
    if (always && !text_equal(always_text, "false"))
        *keep = pool_format(
            pool, MARK_KEEP ": \"%s\"",
            pool_take(pool, text_printable(text_or(always_text, ""), SHOWN_VALUE_BYTES)));
}

void marks_read_keep(struct pool *pool, const json_t *object, const char **keep, int64_t *until)
{
    read_keep(pool, field(object, "metadata.labels"), keep, until);
    read_keep(pool, field(object, "metadata.annotations"), keep, until);
}

static bool says_true(const json_t *mark)
{
    scoped_text *text = scalar_text(mark);
    return text_equal(text, "true");
}

bool marks_opt_in(const json_t *namespace)
{
    return text_equal(json_string_value(label_get(namespace, MARK_CLEAN)), "enabled");
}

bool marks_trust_retain(const json_t *storage_class)
{
    return says_true(annotation_get(storage_class, MARK_TRUST_RETAIN));
}

bool marks_say_abandoned(const json_t *labels, const json_t *annotations)
{
    return says_true(json_object_get(labels, MARK_ABANDONED)) ||
           says_true(json_object_get(annotations, MARK_ABANDONED));
}

bool marks_include(const char *key)
{
    return text_starts_with(key, MARK_PREFIX);
}

const char *marks_warning(struct pool *pool, const json_t *object)
{
    const json_t *warning = annotation_get(object, MARK_DELETE_AFTER);
    return warning ? text_or(value_quote(pool, warning), "unreadable") : NULL;
}

struct promise marks_promise(const json_t *object)
{
    const char *text = json_string_value(annotation_get(object, MARK_PROMISED));
    scoped_json *mark =
        text && annotation_get(object, MARK_DELETE_AFTER) ? json_loads(text, 0, NULL) : NULL;
    return (struct promise){field_count(mark, "quarantine", 0), field_count(mark, "archive", 0)};
}

const char *marks_plausible(const char *mark, int64_t created, int64_t notice, int64_t now)
{
    int64_t date = time_of(mark);
    bool plausible = date && text_equal(mark, time_format(date).text) &&
                     date >= created - HOUR_SECONDS &&
                     date <= now + notice + OTHER_NOTICE_LIMIT_SECONDS;
    return plausible ? mark : NULL;
}

const char *marks_alarm(struct pool *pool, const char *volume)
{
    return pool_format(pool, "PersistentVolume %s" RETAIN_ALARM, volume);
}

static struct retirement retirement_of(struct pool *pool, const json_t *claim)
{
    const char *text = json_string_value(annotation_get(claim, MARK_RETIRED));
    if (!text)
        return (struct retirement){0};
    struct retirement mark =
        *FROM_JSON(retirement, pool, pool_json(pool, json_loads(text, 0, NULL)));
    bool is_own = field_is(claim, "metadata.uid", mark.uid) && mark.at > 0 &&
                  mark.date >= mark.at && mark.date < UINT32_MAX;
    return is_own ? mark : (struct retirement){0};
}

struct claim_marks marks_of_claim(struct pool *pool, const json_t *claim)
{
    const json_t *by_name = annotation_get(claim, MARK_ONLY_BY_NAME);
    const char *reason =
        by_name ? text_or(value_quote(pool, by_name), "it is marked " MARK_ONLY_BY_NAME) : NULL;
    bool is_alarm = text_ends_with(reason, RETAIN_ALARM);
    return (struct claim_marks){
        .retirement = retirement_of(pool, claim),
        .promise = marks_promise(claim),
        .delete_after = marks_warning(pool, claim),
        .only_by_name = is_alarm ? NULL : reason,
        .alarm = is_alarm ? reason : NULL,
        .restored_class = value_quote(pool, annotation_get(claim, MARK_CLASS)),
        .former_owner = value_quote(pool, annotation_get(claim, MARK_FORMER_OWNER)),
        .contact = value_quote(pool, annotation_get(claim, MARK_CONTACT)),
        .abandoned = marks_say_abandoned(field(claim, "metadata.labels"),
                                         field(claim, "metadata.annotations")),
        .restored = field_is(claim, "spec.volumeName",
                             json_string_value(annotation_get(claim, MARK_RESTORED_FROM))) ||
                    (annotation_get(claim, MARK_RESTORED_FROM) &&
                     archive_is_own_name(field_text(claim, "spec.dataSource.name"))),
        .oversized = !quarantine_has_room_for(claim)};
}

struct texts marks_list(struct pool *pool, const json_t *volume, const char *key)
{
    struct texts words = {0};
    scoped_text *text = scalar_text(annotation_get(volume, key));
    for (char *rest = text, *word; (word = strsep(&rest, ", "));)
        if (*word)
            texts_add_once(pool, &words, word);
    return words;
}
