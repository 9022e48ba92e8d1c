/* Writes our marks, as merge patches. */
#include "marks.h"

#include <time.h>

/* NULL removes it. */
static json_t *with_mark(json_t *patch, const char *key, const char *value)
{
    patch = patch ? patch : json_pack("{s{s{}}}", "metadata", "annotations");
    json_object_set_new(field(patch, "metadata.annotations"), key, text_to_json(value));
    return patch;
}

json_t *patch_warning(const char *date)
{
    json_t *patch = with_mark(NULL, MARK_DELETE_AFTER, date);
    return date ? patch : with_mark(with_mark(patch, MARK_RETIRED, NULL), MARK_PROMISED, NULL);
}

json_t *patch_promising(json_t *patch, const json_t *object, struct promise promise)
{
    struct promise earlier = marks_promise(object);
    if (promise.quarantine <= earlier.quarantine && promise.archive <= earlier.archive)
        return patch;
    promise = (struct promise){time_later(promise.quarantine, earlier.quarantine),
                               time_later(promise.archive, earlier.archive)};
    scoped_json *stored = TO_JSON(promise, &promise, NULL);
    scoped_text *text = allocated(json_dumps(stored, JSON_COMPACT));
    return with_mark(patch, MARK_PROMISED, text);
}

json_t *patch_retirement(const struct retirement *retirement)
{
    scoped_json *stored = TO_JSON(retirement, retirement, NULL);
    scoped_text *text = allocated(json_dumps(stored, JSON_COMPACT));
    return with_mark(patch_warning(time_format(retirement->date).text), MARK_RETIRED, text);
}

json_t *patch_only_by_name(const char *reason)
{
    return with_mark(NULL, MARK_ONLY_BY_NAME, reason);
}

json_t *patch_deletion_cancelled(const json_t *volume)
{
    return with_mark(NULL, MARK_DELETION_CANCELLED,
                     field_string(volume, "metadata.resourceVersion"));
}

json_t *patch_restored(const json_t *claim)
{
    return annotation_get(claim, MARK_RESTORED_AT)
               ? NULL
               : with_mark(NULL, MARK_RESTORED_AT, time_format(time(NULL)).text);
}

static json_t *with_policy(json_t *patch, const json_t *volume, const char *reclaim_policy)
{
    const char *key = field_is(volume, "kind", kind_content.name) ? "deletionPolicy"
                                                                  : "persistentVolumeReclaimPolicy";
    if (reclaim_policy)
        json_object_set_new(patch, "spec", json_pack("{ss}", key, reclaim_policy));
    return patch;
}

static json_t *with_record(json_t *patch, const struct quarantine_record *record)
{
    scoped_json *stored = TO_JSON(quarantine_record, record, NULL);
    scoped_text *text = allocated(json_dumps(stored, JSON_COMPACT));
    return with_mark(patch, MARK_RECORD, text);
}

static json_t *with_holds(json_t *patch, const json_t *volume, struct texts holds)
{
    scoped_pool pool = {0};
    struct texts all = marks_list(&pool, volume, MARK_HELD_BY);
    for_each (hold, holds)
        texts_add_once(&pool, &all, *hold);
    scoped_text *text = texts_join(all, ",");
    return *text ? with_mark(patch, MARK_HELD_BY, text) : patch;
}

json_t *patch_leave(const json_t *volume, const char *reclaim_policy)
{
    static const char *const keys[] = {MARK_RECORD,       MARK_RELEASED_AT, MARK_RESTORING,
                                       MARK_HELD_AT,      MARK_HELD_BY,     MARK_IGNORE_HOLDS,
                                       MARK_DELETE_AFTER, MARK_PROMISED,    MARK_MAIL_OWED};
    json_t *patch =
        json_pack("{s{s{sn}s{}}}", "metadata", "labels", MARK_QUARANTINED, "annotations");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        with_mark(patch, keys[i], NULL);
    return with_policy(patch, volume, reclaim_policy);
}

json_t *patch_enter(const json_t *volume, const struct quarantine_record *record,
                    struct texts holds, int64_t started_at)
{
    json_t *patch = with_record(patch_leave(volume, "Retain"), record);
    set_text(field(patch, "metadata.labels"), MARK_QUARANTINED, "true");
    if (!started_at)
        return with_holds(patch, NULL, holds);
    json_object_del(field(patch, "metadata.annotations"), MARK_IGNORE_HOLDS);
    return with_holds(with_mark(patch, MARK_RELEASED_AT, time_format(started_at).text), volume,
                      holds);
}

json_t *patch_start(const json_t *volume, struct texts holds, int64_t at, int64_t seconds)
{
    scoped_pool pool = {0};
    struct quarantine_record record = *quarantine_record(&pool, volume);
    json_t *patch = with_mark(NULL, MARK_RELEASED_AT, time_format(at).text);
    if (record.paused_seconds || seconds > record.seconds.value) {
        record.paused_seconds = 0;
        record.seconds = KNOWN(time_later(seconds, record.seconds.value));
        with_record(patch, &record);
    }
    return with_holds(with_mark(patch, MARK_HELD_AT, NULL), volume, holds);
}

json_t *patch_extend(const json_t *volume, int64_t seconds, int64_t date, int64_t until)
{
    scoped_pool pool = {0};
    struct quarantine_record record = *quarantine_record(&pool, volume);
    int64_t started_at = quarantine_facts_of(&pool, volume).released_at;
    record.seconds = KNOWN(time_later(seconds, record.seconds.value));
    if (record.until && until > time_of(record.until))
        record.until = pool_copy(&pool, time_format(until).text);
    if (started_at)
        record.paused_seconds =
            time_later(record.paused_seconds, date - started_at - record.seconds.value);
    return with_record(NULL, &record);
}

json_t *patch_archive_restored(bool restored, bool ends)
{
    json_t *patch =
        with_mark(NULL, MARK_RESTORED_AT, restored ? time_format(time(NULL)).text : NULL);
    return ends ? with_mark(with_mark(patch, MARK_RESTORING, NULL), MARK_MAIL_OWED, NULL) : patch;
}

json_t *patch_content_policy(const char *policy)
{
    return json_pack("{s{s{}}s{ss}}", "metadata", "annotations", "spec", "deletionPolicy", policy);
}

/* The sidecar leaves a content that lacks this annotation Terminating. */
json_t *patch_destroy_content(void)
{
    return with_mark(patch_content_policy("Delete"),
                     "snapshot.storage.kubernetes.io/volumesnapshot-being-deleted", "yes");
}

json_t *patch_owing(json_t *patch, enum debt debt)
{
    return with_mark(patch, MARK_MAIL_OWED, text_or(debt_names[debt], NULL));
}

static json_t *held(json_t *patch)
{
    patch = with_mark(patch, MARK_HELD_AT, time_format(time(NULL)).text);
    return with_mark(with_mark(patch, MARK_RELEASED_AT, NULL), MARK_IGNORE_HOLDS, NULL);
}

json_t *patch_hold(const json_t *volume, struct texts holds)
{
    return with_holds(held(NULL), volume, holds);
}

json_t *patch_restoring(const json_t *volume, const struct quarantine_record *record,
                        struct object_meta claim)
{
    scoped_pool pool = {0};
    json_t *patch =
        restore_record(&pool, volume)
            ? with_policy(held(with_mark(NULL, MARK_RESTORED_AT, NULL)), volume, "Retain")
            : held(patch_enter(volume, record, (struct texts){0}, 0));
    bool moves = !text_equal(claim.namespace, record->claim.namespace);
    return with_mark(patch, MARK_RESTORING,
                     moves ? pool_format(&pool, "%s/%s", claim.namespace, claim.name) : claim.name);
}
