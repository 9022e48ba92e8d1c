/*
 * A volume's way from unused to gone: its stage, its dates, its next step, and the marks that
 * record them in the cluster. It uses neither the network nor the database. docs/safety.md has the
 * diagram.
 */
#pragma once

#include "config.h"

/* The marks. People write these three, so advice names them; src/lifecycle/marks.h has the rest. */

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
 * deleted VolumeSnapshot. A restore needs nothing else; docs/safety.md has its format.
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

/* The evidence. */

/* Only a scan that saw everything, and no objection, clears a volume. */
enum stance {
    STANCE_UNKNOWN,  /* a list is missing */
    STANCE_WANTED,   /* its grace or its quarantine starts again in full once this lifts */
    STANCE_RETAINED, /* nothing wants it, but its own policy was Retain */
    STANCE_CLEAR,
};

/* The snapshot has one note that names the kinds. */
#define UNSEARCHED "something that could show its use cannot be searched; see the notes"
#define NOT_OPTED_IN                                                                               \
    "its namespace has not opted in, with the label stranded/clean=enabled or in clean.namespaces"

/* Why an action was skipped. docs/safety.md explains each. */
enum held_by {
    HELD_BY_NOTHING,
    HELD_BY_ARCHIVE,
    HELD_BY_CLASS,
    HELD_BY_CONFIGURATION,
    HELD_BY_GRACE,
    HELD_BY_INCOMPLETE_SCAN,
    HELD_BY_LIMITS,
    HELD_BY_MAY_BE_WANTED,
    HELD_BY_NOTICE,
    HELD_BY_ONLY_BY_NAME,
    HELD_BY_OPERATOR,
    HELD_BY_OPT_IN,
    HELD_BY_PLAN,
    HELD_BY_QUARANTINE,
    HELD_BY_RECHECK,
    HELD_BY_REFUSED_BEFORE,
    HELD_BY_REVERTED_BEFORE,
    HELD_BY_UNSAFE,
    HELD_BY_UNSEARCHED,
    HELD_BY_VERDICT,
};
extern const char *const held_by_names[];

/* What this database has seen of a quarantine, from one scan to the next. */
struct vigil {
    int64_t seen_at;
    enum pause { PAUSE_NONE, PAUSE_UNKNOWN, PAUSE_OFF } pause; /* at that time */
    int64_t earliest; /* purge that the pauses allow; or 0 */
    bool owes_notice; /* it was switched on again, and the volume does not have that date yet */
    int64_t told_at;  /* the mail that it owes was accepted */
    int64_t off_in;   /* the last snapshot in which it could not fall due */
};

struct volume_verdict {
    enum stance stance;
    const char *reason;       /* NULL for a PersistentVolume that is clear, or was not judged */
    bool ends_in_command;     /* so nothing may follow the reason */
    bool unsearched;          /* a kind that could name its claim cannot be searched */
    struct texts holds;       /* to be remembered on the volume */
    const char *only_by_name; /* why no unattended run may delete it, or override its Retain */
    int64_t void_through;     /* a quarantine that began no later than this does not count */

    const char *policy;
    int64_t period;  /* of its quarantine */
    int64_t archive; /* how long that is kept */
    bool purges_retained, takes_dormant, opted_in;
    const char *class;  /* of its claim */
    bool class_is_left; /* out of volumes.delete */

    bool is_unreleased; /* a content's claim or VolumeSnapshot still exists */
    bool is_ours;       /* this database put it in quarantine */
    bool is_awaited;    /* its JupyterHub has its user again */
    bool keeps_data;    /* its provisioner does not destroy it */
    struct vigil vigil;
};

/* What this database has seen of the grace and the notice. */
struct countdown {
    struct optional idle_seconds; /* that scans observed */
    int64_t warned_at;            /* 0 unless this database gave a warning that still counts */
    bool own_mark;                /* this database wrote the warning that it bears */
    int64_t refused_at;           /* when the server last denied its warning or deletion */
    const char *unmailed_mark;    /* of a warning that stands, while its mail is still to be sent */
    const char *mailed_mark;      /* the last date that its contact was mailed */
    bool undeliverable; /* the mail server refuses its contact, and there is no fallback */
    bool stripped;      /* its second warning was removed too */
};
layout_function vigil_layout, volume_verdict_layout, countdown_layout;

/* A claim, or a PersistentVolume whose claim is gone or going. */
struct volume {
    struct object_meta meta;  /* a PersistentVolume has the namespace of its claim */
    struct object_meta claim; /* itself, or its claimRef */
    bool is_claim, is_content, deleted, never_bound;
    bool dormant;                 /* it counts down although it has holders */
    struct retirement retirement; /* that stands */
    int64_t snapshot_at;          /* when our own VolumeSnapshot of it was made */
    const char *state;            /* of a claim, its verdict; else its phase */
    const char *reclaim_policy;   /* of a PersistentVolume */
    const char *summary;          /* why it is taken for unused */
    struct optional bytes;
    const char *contact;
    int64_t idle_since, now;
    const char *obstacle; /* why no quarantine can serve it */
    const char *mark;     /* marks_warning */
    const char *warning;  /* that, if it is plausible */
    const struct volume_policy *policy;
    struct volume_verdict verdict;
    struct countdown countdown;
    struct quarantine_facts quarantine;

    /* Only the next step rests on these. */
    const struct policy *settings;
    const char *refusal;      /* of refused_at */
    const char *lasting;      /* a reason to go only by name that its marks lack */
    const char *lapse;        /* why the review that names it does not stand */
    bool yields;              /* that review does not override only_by_name */
    bool complete;            /* the scan was */
    bool kept_by_marks;       /* whatever their configuration, all runs see that it is not to go */
    bool claim_lives;         /* the one in its record */
    bool deleting;            /* this plan deletes that claim */
    bool awaited;             /* a restore has made its new claim */
    struct object_meta asker; /* a new claim that asks for it */
    bool name_is_free;        /* in the same namespace, and it is the newest volume of that name */
    const char *waiting_pod;
    const char *no_archive;    /* why none can be made of it */
    const char *not_retirable; /* why `retire` leaves it */
    bool bears_retirement;     /* even one that is void */
    bool has_volume;           /* an archive's PersistentVolume is still in quarantine */
    bool volume_is_back;       /* or another claim has it */
};

/* The stage and the dates. */

enum stage {
    STAGE_NONE,
    STAGE_WANTED,
    STAGE_UNUSED, /* no unattended run will delete it */
    STAGE_GRACE,
    STAGE_WARNED,
    STAGE_ARCHIVING,
    STAGE_DELETING,
    STAGE_QUARANTINED,
    STAGE_PAUSED,
    STAGE_HELD,
    STAGE_RESTORING,
    STAGE_ARCHIVED, /* its last days are a quarantine */
    STAGE_PURGING,
    STAGE_GONE,
};
extern const char *const stage_names[];

enum stage volume_stage(const struct volume *volume);

/* The earliest time at which an unattended run may delete it, or override its Retain; 0 for never.
 */
int64_t volume_due_at(const struct volume *volume);

/* Why only a name deletes it, or NULL. */
const char *volume_only_by_name(const struct volume *volume);

/* Brings the vigil in its verdict up to date. */
void volume_keep_vigil(struct volume *volume, int64_t snapshot);

/* The switch that has paused the quarantine which an unattended run began, if any. */
enum held_by volume_switch(const struct volume *volume);

/* The date that this run writes on it, and the least time from telling its contact to its purge. */
int64_t volume_promise(const struct volume *volume);
int64_t volume_last_notice(const struct volume *volume);

/* The earliest time of its purge; 0 while no quarantine is running toward one. */
int64_t volume_purge_at(const struct volume *volume);
bool volume_quarantine_is_over(const struct volume *volume);

/* The earliest end of its archive, or 0. */
int64_t volume_archive_end(const struct volume *volume);

/* The notice that a run must have given before it deletes it. */
int64_t volume_notice(const struct volume *volume);

/* A snapshot from before this time is void. */
int64_t volume_snapshot_not_before(const struct volume *volume);

/* What becomes of a volume that has a record, in words. */
const char *volume_fate(struct pool *pool, const struct volume *volume);

/* The next steps. */

enum stride {
    STRIDE_NONE,
    STRIDE_WARN,
    STRIDE_UNWARN,
    STRIDE_MARK,
    STRIDE_RETIRE,
    STRIDE_ARCHIVE,
    STRIDE_DISCARD, /* our own VolumeSnapshot */
    STRIDE_DELETE,  /* a claim; or put a Released volume in quarantine in spite of Retain */
    STRIDE_START,
    STRIDE_HOLD,
    STRIDE_EXTEND,
    STRIDE_TELL,   /* its contact, by mail */
    STRIDE_RECALL, /* restore it under its old name */
    STRIDE_CANCEL,
    STRIDE_VOID,
    STRIDE_RESTORE,
    STRIDE_FINISH_RESTORE,
    STRIDE_PURGE,
};

/* An unattended run, `clean NAME`, `purge NAME` or `retire`. */
enum caller { BY_RUN = 1, BY_NAME = 2, BY_PURGE = 4, BY_RETIRE = 8 };

struct move {
    enum stride stride;
    enum held_by held_by;
    int64_t due_at;
    const char *reason;
    bool follows_on; /* it builds on the move before */
};

/* Hands over each move of one run, in order. `take` gives false if it holds the move back itself.
 */
typedef bool move_taker(void *context, const struct volume *volume, struct move move);
void volume_walk(struct pool *pool, struct volume volume, enum caller caller, move_taker *take,
                 void *context);

/* The move of the volume whose claim is deleted in this run, by its verdict. */
struct move volume_first_move(struct pool *pool, const struct volume_verdict *verdict);

/* The date that a warning given now would bear. `beside` says that another database wrote it. */
int64_t volume_warning_date(const struct volume *volume, bool *beside);

/* Its warning counts, and it will fall due. */
bool volume_is_warned(const struct volume *volume);

/* Makes the volume what that move leaves of it. */
void volume_advance(struct pool *pool, struct volume *volume, enum stride stride);

/* The daily limits. */

struct deletion {
    int64_t at, bytes;
    bool made; /* or planned for now; as opposed to promised by a warning */
};

/* The sum of the deletions in the day before `at`, as far as they have been counted. */
struct tally {
    int64_t at, count;
    quantity bytes;
    size_t counted;
};

struct ledger {
    struct pool *pool;
    int64_t now;
    LIST(struct deletion) deletions;
    LIST(struct tally) tallies;
};

/* Forgets the promises, which each pass makes anew. */
void ledger_open(struct ledger *ledger);
void ledger_advance(struct ledger *ledger, int64_t now);

bool limits_have_room(struct ledger *ledger, const struct volume *volume, enum stride stride);

/* Counts the move of an unattended run, or gives it as held back. */
struct move limits_apply(struct pool *pool, struct ledger *ledger, const struct volume *volume,
                         struct move move);
