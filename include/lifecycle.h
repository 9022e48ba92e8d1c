/*
 * A volume's way from unused to gone: its stage, its dates and its next step. It uses neither the
 * network nor the database. docs/safety.md has the diagram.
 */
#pragma once

#include "annotations.h"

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
