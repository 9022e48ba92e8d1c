/* The marks that record a volume's way in the cluster, and the patches and manifests that bear
 * them. */
#pragma once

#include "config.h"

/* People write these three, so advice names them; src/lifecycle/marks.h has the rest. */

#define MARK_ABANDONED "stranded/abandoned"
#define MARK_IGNORE_HOLDS "stranded/ignore-holds"
#define MARK_TRUST_RETAIN "stranded/trust-retain"

/* `keep` is the mark in words, or NULL. */
void marks_read_keep(struct pool *pool, const json_t *object, const char **keep, int64_t *until);
bool marks_opt_in(const json_t *namespace);
bool marks_trust_retain(const json_t *storage_class);
bool marks_say_abandoned(const json_t *labels, const json_t *annotations);
bool marks_include(const char *key);

/* The date of deletion on a claim or a volume, as it is written; or NULL. */
const char *marks_warning(struct pool *pool, const json_t *object);

/* How long a warning has said that the data is kept. */
struct promise {
    int64_t quarantine, archive;
};
struct promise marks_promise(const json_t *object);

/* `mark` if a run, with this database or another, could have written that warning; else NULL. */
const char *marks_plausible(const char *mark, int64_t created, int64_t notice, int64_t now);

/* A person's decision, on a claim. `at` is 0 where there is none. */
struct retirement {
    int64_t at, date;
    const char *uid;       /* of the claim */
    const char *overrides; /* the reason why it goes only by name */
};

struct claim_marks {
    struct retirement retirement;
    struct promise promise;
    const char *delete_after, *only_by_name, *restored_class, *former_owner, *contact;
    const char *alarm; /* in place of only_by_name: the one reason that can be lifted */
    bool abandoned;
    bool restored;  /* a restore of the volume that it names has made or adopted it */
    bool oversized; /* for a quarantine record */
};
struct claim_marks marks_of_claim(struct pool *pool, const json_t *claim);

/* The words of the alarm about a volume that vanished in spite of Retain. */
const char *marks_alarm(struct pool *pool, const char *volume);

/* Who decided that a volume is purged although its policy was Retain. */
enum retain_override { RETAIN_STANDS, OVERRIDE_BY_POLICY, OVERRIDE_BY_NAME };

/*
 * On a quarantined PersistentVolume, or on a VolumeSnapshotContent: an archive, or that of a
 * deleted VolumeSnapshot. A restore needs nothing else. It is JSON in the annotation
 * stranded/quarantine, and every later release must read it. Format 1 has:
 *
 *   format, at, attempt                 1; when it was written; which run wrote it
 *   namespace, namespaceUid, name, uid  the deleted claim
 *   labels, annotations, spec           what the restored claim is made from
 *   class, formerOwner, contact         from its verdict; the owner as Kind.group/name
 *   reclaimPolicy                       the volume's original policy
 *
 * These are optional:
 *
 *   seconds, pausedSeconds, policy      its length, what pauses added, and the policy that set it
 *   volumeUid                           the volume that the record was written on
 *   named, overrides, traces            someone named the claim, and in spite of what
 *   dormant, until                      as below
 *   volume, storageClass, request       in an archive; the last is the manifest in the mail
 *   ofSnapshot                          `spec` then has the content's deletionPolicy
 *   overrideRetain                      "named" or "policy", if it is purged in spite of Retain
 */
struct quarantine_record {
    int64_t format;
    const char *at;
    struct object_meta claim;
    const char *reclaim_policy; /* that the volume had before */
    enum retain_override override_retain;
    const char *namespace_uid, *class, *former_owner, *contact, *attempt, *policy;
    const char *volume_uid;
    bool named;            /* an administrator named it, so no switch pauses its quarantine */
    const char *overrides; /* the reason why its claim went only by name */
    struct optional seconds;
    int64_t paused_seconds; /* by which pauses have put off the purge since the last start */
    json_t *annotations, *labels, *spec; /* of the claim */
    struct texts traces;                 /* the holds of those that it was deleted in spite of */
    const char *dormant; /* the class under which it was taken from dormant holders */
    const char *until;   /* the end of its archive */
    const char *volume, *storage_class, *request; /* in an archive: what its claim had */
    bool of_snapshot;                             /* `claim` is a VolumeSnapshot */
};

/* NULL when the volume has no record, or one that this release cannot read. */
const struct quarantine_record *quarantine_record(struct pool *pool, const json_t *volume);
bool quarantine_is_unreadable(const json_t *volume);

/* Each completes what was decided: from the claim, or from a Released volume's claimRef and spec.
 */
struct quarantine_record quarantine_record_from_claim(struct pool *pool,
                                                      struct quarantine_record decided,
                                                      const json_t *claim, const json_t *volume);
struct quarantine_record quarantine_record_from_volume(struct pool *pool,
                                                       struct quarantine_record decided,
                                                       const json_t *volume);

/* The same from a content and its VolumeSnapshot, which may be NULL. */
struct quarantine_record quarantine_record_from_snapshot(struct pool *pool,
                                                         struct quarantine_record decided,
                                                         const json_t *snapshot,
                                                         const json_t *content);

/* That of an archive, from the record that its claim's volume gets. */
struct quarantine_record archive_record(struct pool *pool, struct quarantine_record record,
                                        const json_t *volume, const json_t *content);

/* A volume's record and marks. With no record, it has only the holds that it ignores. */
struct quarantine_facts {
    struct object_meta claim;
    const char *reclaim_policy, *policy, *contact, *namespace_uid;
    enum retain_override override_retain;
    const char *class, *overrides;
    bool unattended;
    const char *made_again; /* its uid, if the record is that of another PersistentVolume */
    int64_t seconds, paused_seconds, at;
    enum debt { OWES_NOTHING, OWES_IF_POSSIBLE, OWES_MAIL } owes; /* its contact */
    const char *request; /* for that mail: restore_request_manifest */
    int64_t released_at; /* 0 until it was seen Released, and while it is held */
    const char *held_at;
    const char *restoring, *restoring_in; /* the claim that an unfinished restore makes */
    struct texts holds, ignored, traces;
    bool has_labels; /* the record was made from the claim itself */
    const char *dormant, *volume;
    int64_t until;
    bool of_snapshot;
    bool restored; /* an archive's data is in a claim again */
};
struct quarantine_facts quarantine_facts_of(struct pool *pool, const json_t *volume);

/* The date of the purge that stands on the volume; 0 while its quarantine is not running. */
int64_t quarantine_promised_date(const struct quarantine_facts *quarantine);

/* The name of the VolumeSnapshot that we make for the claim, or the content, of that uid. */
const char *archive_snapshot_name(struct pool *pool, const char *uid);
bool archive_is_own_name(const char *name);

#define SNAPSHOT_API "snapshot.storage.k8s.io/v1"

/* The manifest of that VolumeSnapshot; and when it was made, by the clock of the run that made it.
 */
json_t *archive_snapshot(struct object_meta claim, const char *class);
int64_t archive_taken_at(const json_t *snapshot);

/* The VolumeSnapshotClass that archives for a driver; or NULL, with the reason in `obstacle`. */
struct snapshot_class {
    const char *name, *driver;
    bool chosen;
    enum snapshot_fate fate;
};
NAMED_LIST(snapshot_classes, struct snapshot_class);
struct snapshot_class archive_class_of(const struct catalogue *catalogue, const json_t *class);
const struct snapshot_class *archive_choose_class(struct pool *pool,
                                                  struct snapshot_classes classes,
                                                  const char *driver, const char **obstacle);

layout_function promise_layout, snapshot_class_layout, retirement_layout, claim_marks_layout,
    quarantine_record_layout, quarantine_facts_layout;

/* Why Retain on this volume cannot be trusted, or NULL. */
const char *quarantine_obstacle(const json_t *volume);

/* Why a Released volume's storage cannot be reclaimed through a quarantine, or NULL. */
const char *quarantine_override_obstacle(const json_t *volume);

bool volume_has_provisioner(const json_t *volume);

/* Its provisioner may be deleting its storage this moment. */
bool volume_is_being_destroyed(const json_t *volume);

#define QUARANTINE_NO_ROOM                                                                         \
    "its annotations and labels are too large to be kept on its PersistentVolume for a restore; "  \
    "make them smaller than 190 KiB"

/* Merge patches. Those that take `holds` add them to the volume's own. */

json_t *patch_warning(const char *date); /* NULL withdraws it */
json_t *patch_promising(json_t *patch, const json_t *object,
                        struct promise promise); /* NULL if there is nothing to patch */
json_t *patch_retirement(const struct retirement *retirement);
json_t *patch_only_by_name(const char *reason);
json_t *patch_deletion_cancelled(const json_t *volume); /* for its claim */
json_t *patch_restored(const json_t *claim);            /* NULL if it has that mark */

/* Retain and the record, and no other mark. With `started_at`, the volume is Released already. */
json_t *patch_enter(const json_t *volume, const struct quarantine_record *record,
                    struct texts holds, int64_t started_at);
json_t *patch_start(const json_t *volume, struct texts holds, int64_t at, int64_t seconds);
json_t *patch_hold(const json_t *volume, struct texts holds);

/* Makes the quarantine at least so long, the purge no sooner than `date`, and an archive last
 * `until`. */
json_t *patch_extend(const json_t *volume, int64_t seconds, int64_t date, int64_t until);

/* Of an archive: its data is in a claim again, or is not after all; and whether that is the end of
 * its restore. */
json_t *patch_archive_restored(bool restored, bool ends);
json_t *patch_content_policy(const char *policy);
json_t *patch_destroy_content(void);

/* Adds to `patch` what the volume's contact is owed. */
json_t *patch_owing(json_t *patch, enum debt debt);
json_t *patch_restoring(const json_t *volume, const struct quarantine_record *record,
                        struct object_meta claim);

/* Removes every mark, and sets the reclaim policy unless that is NULL. */
json_t *patch_leave(const json_t *volume, const char *reclaim_policy);

/* Restoring. */

enum { RESTORED_KEEP_DAYS = 30 };

/* NULL unless the volume has a record, and no claim but that one or a restore's has taken it. */
const struct quarantine_record *restore_record(struct pool *pool, const json_t *volume);

/* True when the volume's claimRef is the one that a restore wrote. */
bool restore_has_bound(const json_t *volume);

/* The manifest by which an owner asks for the volume of `claim`, as one line of JSON. */
const char *restore_request_manifest(struct pool *pool, const json_t *volume,
                                     struct object_meta claim);

/* The manifest of the claim that gets the volume. */
json_t *restore_claim(const struct catalogue *catalogue, struct object_meta claim,
                      const json_t *volume, const struct quarantine_record *record);

/* The same from an archive, through the VolumeSnapshot of that name. */
json_t *restore_claim_from_archive(const struct catalogue *catalogue, struct object_meta claim,
                                   const json_t *content, const struct quarantine_record *record,
                                   const char *snapshot);

/* The manifest of an empty claim in place of one whose data is gone. */
json_t *replacement_claim(const char *name, json_t *labels, json_t *annotations, json_t *spec);

/* The patch that gives a claim which someone else made the marks of `manifest` that it lacks. */
json_t *restore_adoption(json_t *manifest, const json_t *claim);
