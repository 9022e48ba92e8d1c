/*
 * How facts are stored. SQL reads the same keys with json_extract. The history compares facts as
 * text, so a change of order stores each such object again.
 */
#include "snapshot.h"

LAYOUT(object_facts, NONZERO(created), MEMBER(deleted), MEMBER(stopped), NONZERO(keep_until),
       MEMBER(keep), MEMBER(home_names), MEMBER(generation), MEMBER(git_ops), MEMBER(operator),
       MEMBER(labels));
static LAYOUT(hub_marks, MEMBER(user), MEMBER(label));
static LAYOUT(owner_reference, MEMBER(kind), MEMBER(name), MEMBER(uid));
LAYOUT(namespace_facts, INLINE(object, object_facts), MEMBER(opted_in), MEMBER(owner));
LAYOUT(claim_facts, INLINE(object, object_facts), MEMBER(bytes), NONZERO(requested),
       MEMBER(storage_class), MEMBER(volume), MEMBER(unbound), MEMBER(data_source),
       MEMBER(labelled), MEMBER(oversized), MEMBER(node_selected), MEMBER(finalizers),
       PARTS(owners, owner_reference), MEMBER(used), NONZERO(unused_at), MEMBER(delete_after),
       MEMBER(only_by_name), MEMBER(restored_class), MEMBER(former_owner), MEMBER(protected_by),
       MEMBER(home), MEMBER(creator), MEMBER(kept_by_tool), MEMBER(pending), MEMBER(lost),
       MEMBER(helm_release), MEMBER(protected_twice), MEMBER(abandoned), MEMBER(restored),
       PART(hub, hub_marks));
LAYOUT(quarantine_facts, INLINE(claim, object_meta), MEMBER(reclaim_policy), NONZERO(seconds),
       NONZERO(released_at), NONZERO(at), MEMBER(held_at), MEMBER(holds), MEMBER(ignored),
       MEMBER(restoring), MEMBER(restoring_in), MEMBER(policy),
       ENUM(override_retain, retain_override_names), PART(hub, hub_marks), MEMBER(has_labels),
       MEMBER(contact), MEMBER(namespace_uid), MEMBER(traces));
LAYOUT(volume_facts, INLINE(object, object_facts), MEMBER(phase), NONZERO(phase_since),
       MEMBER(bytes), MEMBER(storage_class), MEMBER(reclaim_policy), MEMBER(message),
       MEMBER(untrusted), PART(quarantine, quarantine_facts), PART(claim, object_meta),
       MEMBER(unpurgeable), MEMBER(delete_after));
static LAYOUT(unscheduled, MEMBER(pod), MEMBER(reason), MEMBER(message), NONZERO(since));
LAYOUT(resize, MEMBER(state), MEMBER(wanted), MEMBER(actual), MEMBER(unreported), NONZERO(since),
       MEMBER(message));
static const char *const trouble_names[] = {"",       "unready", "initializing", "start",
                                            "config", "image",   "crash",        NULL};
static LAYOUT(trouble, ENUM(kind, trouble_names), MEMBER(container), MEMBER(reason),
              MEMBER(message), MEMBER(init), NONZERO(exit_code), NONZERO(restarts), NONZERO(until));
LAYOUT(pod_facts, INLINE(object, object_facts), MEMBER(phase), MEMBER(scheduled),
       PART(controller, owner_reference), PART(resize, resize), MEMBER(ready),
       NONZERO(ready_changed_at), MEMBER(revision), NONZERO(shape), MEMBER(mounted),
       PART(trouble, trouble), MEMBER(unmet_gate), MEMBER(finalizers),
       PART(unscheduled, unscheduled));
LAYOUT(set_facts, INLINE(object, object_facts), MEMBER(replicas), MEMBER(start), MEMBER(parallel),
       NONZERO(min_ready_seconds), MEMBER(deletes_claims_when_scaled), MEMBER(current_revision),
       MEMBER(update_revision), PART(controller, owner_reference), MEMBER(templates),
       MEMBER(on_delete), NONZERO(partition), NONZERO(shape), MEMBER(rolling), MEMBER(refusal),
       NONZERO(refused_since));
LAYOUT(pod_use, MEMBER(running), MEMBER(controlled), MEMBER(scheduled), MEMBER(leaving));
