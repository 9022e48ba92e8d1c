/* Where would the scheduler put these pods? It follows the default scheduler's filters, with no
 * I/O. */
#pragma once

#include "admission.h"

/*
 * A cluster has 150,000 pods, so their labels and amounts are lines of text: "\nkey=value\n".
 * Amounts are in thousandths.
 */
const char *placement_lines(struct pool *pool, const json_t *labels);
const char *placement_requests(struct pool *pool, const struct pod_spec *pod,
                               struct resources defaults);

/* What a pod asks of a node, but for its resources. */
struct wish {
    const char *labels;
    json_t *node_selector, *affinity, *tolerations, *spread;
    struct texts ports; /* PROTOCOL/PORT/ADDRESS */
    struct texts claims;
    const char *unknowable; /* why no arithmetic can tell */
    const char *group;      /* with which a batch scheduler queues it */
    struct optional priority;
    bool never_preempts;
};

/* `template` is a pod, or a template of one. */
struct wish wish_of(struct pool *pool, json_t *template);

/* What a pod that has a node takes there. */
struct occupant {
    const char *namespace, *name, *node;
    const char *requests, *labels;
    struct texts ports;
    json_t *shuns; /* its required anti-affinity */
    int64_t priority;
    bool leaving;
};
struct occupant occupant_of(struct pool *pool, json_t *pod);

struct node_facts {
    const char *name, *labels, *allocatable;
    json_t *taints; /* those that keep a pod away, a cordon included */
    bool autoscaled;
};
struct node_facts node_facts_of(struct pool *pool, json_t *node);

/* The terms that a PersistentVolume or a StorageClass sets for a node; or NULL. */
json_t *placement_volume_terms(json_t *volume_or_class);

layout_function wish_layout, occupant_layout, node_facts_layout;

/* The nodes, and what is free on each. */
struct node_map;
struct node_map *node_map_new(struct pool *pool);
void node_map_add(struct node_map *map,
                  const struct node_facts *facts); /* in the order of their names */
void node_map_occupy(struct node_map *map, const struct occupant *pod, int sign);

/* An attempt to place like pods, one after another. */
struct placement;
struct placement *placement_begin(struct pool *pool, struct node_map *map, const char *namespace,
                                  const struct wish *wish, const char *requests);

/* Which pods it must be told of, besides all that shun others. */
enum neighbourhood { NEIGHBOURS_NONE, NEIGHBOURS_OWN_NAMESPACE, NEIGHBOURS_ALL };
enum neighbourhood placement_neighbourhood(const struct placement *placement);

/* The labels are those of the pod's namespace and of the placement's own. False once the run has
 * done too much of this. */
bool placement_meet(struct placement *placement, const struct occupant *pod,
                    const char *its_namespace_labels, const char *own_namespace_labels);

/* The number of nodes that its constraints allow. */
size_t placement_choice(const struct placement *placement, json_t *volumes);

/* Places up to `count` pods whose volumes have these lists of terms, and gives their number. */
int64_t placement_place(struct placement *placement, json_t *volumes, int64_t count);

/* Takes what was placed off the nodes, for the objects that come later in a file. */
void placement_commit(const struct placement *placement);

/* About the first pod that found no place. */
struct nearest {
    bool known; /* false if the run has done too much arithmetic */
    enum cause cause;
    const char *text;
    bool autoscaled;    /* a node that it may use has an autoscaler */
    struct texts nodes; /* a few on which only resources are short */
};
struct nearest placement_nearest(struct placement *placement, json_t *volumes);

/* Would it fit on that node, if the pods with these requests were gone? */
bool placement_fits_without(const struct placement *placement, const char *node,
                            struct texts requests);
