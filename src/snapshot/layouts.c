/*
 * How facts are stored. SQL reads the same members through views. The history compares facts as
 * text, so a change of order stores each such object again.
 */
#include "snapshot.h"

LAYOUT(object_facts, NONZERO(created), MEMBER(deleted), MEMBER(stopped), NONZERO(keep_until),
       MEMBER(keep), MEMBER(home_names), MEMBER(generation), MEMBER(git_ops), MEMBER(operator),
       MEMBER(labels));
static LAYOUT(hub_marks, MEMBER(user), MEMBER(label));
LAYOUT(owner_reference, MEMBER(kind), MEMBER(name), MEMBER(uid));
LAYOUT(namespace_facts, INLINE(object, object_facts), MEMBER(opted_in), MEMBER(owner));
LAYOUT(claim_facts, INLINE(object, object_facts), MEMBER(bytes), NONZERO(requested),
       MEMBER(storage_class), MEMBER(volume), MEMBER(unbound), MEMBER(data_source),
       MEMBER(labelled), MEMBER(node_selected), MEMBER(finalizers), PARTS(owners, owner_reference),
       MEMBER(used), NONZERO(unused_at), INLINE(marks, claim_marks), MEMBER(protected_by),
       MEMBER(home), MEMBER(creator), MEMBER(kept_by_tool), MEMBER(pending), MEMBER(lost),
       MEMBER(single_pod), MEMBER(single_node), MEMBER(resize_error), NONZERO(resizing_since),
       MEMBER(helm_release), MEMBER(protected_twice), PART(hub, hub_marks));
LAYOUT(minor_facts, INLINE(object, object_facts), MEMBER(target_kind), MEMBER(target),
       NONZERO(max_replicas), MEMBER(finished_backup), MEMBER(hard), MEMBER(used), MEMBER(counted),
       MEMBER(scopes), MEMBER(limits), MEMBER(is_default), NONZERO(priority), MEMBER(trusts_retain),
       MEMBER(keeps_data), MEMBER(storage));
LAYOUT(volume_facts, INLINE(object, object_facts), MEMBER(phase), NONZERO(phase_since),
       MEMBER(bytes), MEMBER(storage_class), MEMBER(reclaim_policy), MEMBER(message),
       MEMBER(untrusted), PART(quarantine, quarantine_facts), PART(claim, object_meta),
       MEMBER(unpurgeable), MEMBER(delete_after), PART(hub, hub_marks), MEMBER(storage),
       MEMBER(storage_root), MEMBER(keeps_data), MEMBER(disk), MEMBER(kept_by_tool),
       MEMBER(finalizers), MEMBER(wants), PART(promise, promise), MEMBER(driver),
       MEMBER(is_content), MEMBER(provisioned));
LAYOUT(snapshot_facts, INLINE(object, object_facts), MEMBER(source), MEMBER(content), MEMBER(owner),
       MEMBER(kept_by_tool), MEMBER(ready), MEMBER(own), NONZERO(taken_at), MEMBER(bytes),
       MEMBER(disk), MEMBER(of_class), MEMBER(retained), MEMBER(recorded),
       PART(reference, object_meta), PART(class, snapshot_class));
static LAYOUT(unscheduled, MEMBER(pod), MEMBER(reason), MEMBER(message), NONZERO(since));
LAYOUT(resize, MEMBER(state), MEMBER(wanted), MEMBER(actual), MEMBER(unreported), NONZERO(since),
       MEMBER(message));
static const char *const trouble_names[] = {"",       "unready", "initializing", "start",
                                            "config", "image",   "crash",        NULL};
static LAYOUT(trouble, ENUM(kind, trouble_names), MEMBER(container), MEMBER(reason),
              MEMBER(message), MEMBER(init), NONZERO(exit_code), NONZERO(restarts), NONZERO(until));
static LAYOUT(shape_hashes, NONZERO(shape), NONZERO(arguments));
LAYOUT(pod_facts, INLINE(object, object_facts), MEMBER(phase), MEMBER(scheduled),
       PART(controller, owner_reference), PART(resize, resize), MEMBER(ready),
       NONZERO(ready_changed_at), MEMBER(revision), INLINE(shape, shape_hashes), MEMBER(requests),
       MEMBER(failure), MEMBER(is_workspace), MEMBER(mounted), PART(trouble, trouble),
       MEMBER(unmet_gate), MEMBER(finalizers), PART(unscheduled, unscheduled));
LAYOUT(set_facts, INLINE(object, object_facts), MEMBER(replicas), MEMBER(start), MEMBER(parallel),
       NONZERO(min_ready_seconds), MEMBER(deletes_claims_when_scaled), MEMBER(current_revision),
       MEMBER(update_revision), PART(controller, owner_reference), MEMBER(templates),
       MEMBER(on_delete), NONZERO(partition), INLINE(shape, shape_hashes), MEMBER(rolling),
       MEMBER(refusal), NONZERO(refused_since));
LAYOUT(pod_use, MEMBER(running), MEMBER(controlled), MEMBER(scheduled), MEMBER(leaving));
