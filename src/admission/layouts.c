/* How specs are stored. That of a pod is part of its facts, so its keys reach the history. */
#include "admission.h"

static LAYOUT(resources, MEMBER(requests), MEMBER(limits));
static LAYOUT(container, MEMBER(name), MEMBER(init), MEMBER(sidecar), INLINE(resources, resources));
static LAYOUT(claim_spec, MEMBER(name), MEMBER(requests), MEMBER(unreadable), MEMBER(storage_class),
              MEMBER(attributes_class));
LAYOUT(pod_spec, PARTS(containers, container), MEMBER(unreadable), INLINE(resources, resources),
       MEMBER(overhead), MEMBER(priority_class), MEMBER(runtime_class), MEMBER(terminating),
       MEMBER(cross_namespace), PARTS(claims, claim_spec));
LAYOUT(object_spec, PART(claim, claim_spec), MEMBER(has_pod), MEMBER(uncounted),
       PART(pod, pod_spec), NONZERO(replicas), PARTS(templates, claim_spec), MEMBER(body),
       MEMBER(labels), MEMBER(too_large), PARTS(jobs, object_spec), MEMBER(nodes),
       PART(node, pod_spec), MEMBER(runtime), NONZERO(copies), MEMBER(trainer), MEMBER(ends_first));
LAYOUT(quota, MEMBER(name), MEMBER(hard), MEMBER(used), MEMBER(scopes), MEMBER(counted));
static LAYOUT(limit_range, MEMBER(name), MEMBER(limits));
LAYOUT(constraints, PARTS(quotas, quota), PARTS(limit_ranges, limit_range),
       MEMBER(priority_classes), MEMBER(default_priority_class), MEMBER(default_storage_class),
       MEMBER(unread));
