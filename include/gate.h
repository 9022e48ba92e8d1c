/* The one way to change a cluster: journalled, checked again, and with preconditions. */
#pragma once

#include "plan.h"

struct gate {
    struct connection *connection;
    const struct catalogue *catalogue;
    const struct policy *policy;
    struct db *db; /* with the history attached */
};

/* Fails when this machine's clock and the server's are more than five minutes apart. */
int gate_check_clock(const struct connection *connection, struct error *err);

/*
 * Carries out what is planned, and puts each outcome in the plan and in the journal. Gives the
 * number of actions that failed, or -1 when it had to stop.
 */
int gate_apply(const struct gate *gate, struct plan *plan, struct error *err);

/* The last second look of a run, which the next action in that namespace may share. */
struct look {
    struct db *db;
    struct pool pool;
    struct scope scope;
    bool whole, of_volume;
    int64_t taken_at, ended_ms;
    bool next_is_whole;
    int64_t waited_ms; /* for snapshots, in the whole run */
};

enum { LOOK_RECENT_MS = 1000 };

void look_close(struct look *look);

/* No later step shares the look that is open. `whole` asks that of the next one. */
void look_expire(struct look *look, bool whole);

/* One action on its way through the gate. A function that gives -1 or NULL has set its outcome. */
struct step {
    const struct gate *gate;
    struct look *look;
    struct pool *pool;       /* it owns all that the functions below give */
    struct object_meta meta; /* of the action's object */
    const struct action_type *type;
    const char *reason;
    struct action_details *details;
    int64_t
        once_below; /* for a second look: its set was once seen to end below this ordinal; or 0 */

    json_t *object;            /* as `recheck` read it; the Event is about this */
    const char *event_message; /* in place of the reason */

    struct transfer *under_way; /* see step_begin_get */

    enum outcome outcome; /* these two say why it did not go through */
    const char *problem;
    enum held_by held_by;     /* if not by the re-check */
    long status;              /* of the last request */
    int64_t waited_ms;        /* for a snapshot */
    int64_t last_deletion_ms; /* of this run, by the monotonic clock */
};

void step_end(struct step *step, enum outcome outcome, const char *format, ...) PRINTF_LIKE(3);
#define step_skip(step, ...) (step_end(step, OUTCOME_SKIPPED, __VA_ARGS__), -1)
#define step_fail(step, ...) (step_end(step, OUTCOME_FAILED, __VA_ARGS__), -1)

/* Skips the step once a signal has asked the run to stop. */
int step_check_stop(struct step *step);

/* For requests whose failure must leave the outcome of `step` alone. */
struct step step_beside(const struct step *step);

/* Where an object is. With no name, it is where those of its kind are. */
const char *step_path(struct step *step, const struct kind *kind, const char *namespace,
                      const char *name);

/* An answer of another kind fails. With a uid, another object of that name counts as gone. */
json_t *step_get(struct step *step, const struct kind *kind, struct object_meta meta);

/* Reads the action's own object into step->object. It can serve as a type's `recheck`. */
int step_read_object(struct step *step);

/*
 * The only function that sends a write. It fails unless the answer is about `object`, which is the
 * one that was read, or the manifest of a new one.
 */
json_t *step_write(struct step *step, const char *method, const char *path,
                   const char *content_type, const json_t *object, const json_t *body);

/* Takes over `patch`, and sends it on condition that `object` is still as it was read. */
json_t *step_patch_at(struct step *step, const char *path, const char *content_type,
                      const json_t *object, json_t *patch);

/* The same for a merge patch to a VolumeSnapshotContent, or an object of any kind in the catalogue.
 */
#define MERGE_PATCH "application/merge-patch+json"
json_t *step_patch(struct step *step, const json_t *object, json_t *patch);

/* For the action's own object. Gives 0 or -1. */
int step_change(struct step *step, json_t *patch);

/* The same conditions. */
int step_delete(struct step *step, const json_t *object);
json_t *step_create(struct step *step, const struct kind *kind, const char *namespace,
                    const json_t *manifest);

/* Gives -1 on failure; an object that does not exist is no failure, and leaves `*object` NULL. */
int step_find(struct step *step, const struct kind *kind, struct object_meta meta, json_t **object);

/*
 * These send a request without waiting for its answer, so that those of several steps travel
 * together. The step's next call must be the step_get or step_delete that takes the answer.
 * A deletion leaves only while the open look is recent; otherwise its status is HTTP_TOO_LATE.
 */
int step_begin_get(struct step *step, const struct kind *kind, struct object_meta meta);
int step_begin_delete(struct step *step, const json_t *object);

/* False if the Event could not be made; the outcome is left alone. */
bool step_event(const struct step *step, const json_t *object, bool warning, const char *reason,
                const char *message);

/*
 * A recent look ended less than a second ago, and saw the step's object just as it was read. The
 * shared one is the first that was taken after look_expire.
 */
enum look_age { LOOK_RECENT, LOOK_SHARED, LOOK_FRESH };

/*
 * The second look: scans the action's namespace again, and lends the working database until the
 * next one. `whole` adds the kinds that hold no claim.
 */
struct db *step_scan_again(struct step *step, bool whole, enum look_age age);

/* Skips an unattended action if the second look puts its object under another policy. */
int step_confirm_policy(struct step *step, const char *policy);
