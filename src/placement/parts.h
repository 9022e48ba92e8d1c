/* What the files of this folder share. */
#pragma once

#include "placement.h"

enum { RESOURCE_LIMIT = 48 };
enum { RESOURCE_PODS, RESOURCE_CPU, RESOURCE_MEMORY };

struct node {
    struct node_facts facts;
    int64_t free[RESOURCE_LIMIT];
    int64_t cpu, memory; /* allocatable */
    struct texts ports;
};

struct node_map {
    struct pool *pool;
    LIST(struct node) nodes;
    struct texts resources;
    int64_t steps; /* of arithmetic so far */
};

/* The value of a key in lines, and its length; NULL if there is none. */
const char *lines_find(const char *lines, const char *key, size_t *length);

/* Adds the amounts, times `sign`, to the array. */
void node_map_count(struct node_map *map, const char *lines, int64_t *amounts, int sign);
struct node *node_map_find(const struct node_map *map, const char *name);

/* NULL matches nothing. */
bool selector_matches(const json_t *selector, const char *labels);
bool node_matches_terms(const struct node *node, const json_t *terms);
bool node_matches_wish(const struct node *node, const struct wish *wish);

/* The first taint that is not tolerated, or NULL. */
const json_t *node_untolerated(const struct node *node, const struct wish *wish);

/* The first port of the wish that is taken, or NULL. */
const char *node_port_taken(const struct node *node, const struct wish *wish);

/* A term of affinity or anti-affinity, or a spread constraint, with the pods that it counts. */
struct term {
    enum term_kind { TERM_AFFINITY, TERM_ANTI_AFFINITY, TERM_SPREAD } kind;
    json_t *given, *selector;
    int *domains;  /* of each node; -1 where it has none */
    bool *counted; /* nodes, for a spread */
    int64_t *counts, least, total;
    int domain_count;
    bool counts_itself;
};

/* In the order in which the nearest miss is looked for. */
enum filter {
    FILTER_VOLUME,
    FILTER_SELECTOR,
    FILTER_TAINT,
    FILTER_PORT,
    FILTER_AFFINITY,
    FILTER_ANTI_AFFINITY,
    FILTER_SPREAD,
    FILTER_RESOURCES,
    FILTER_NONE,
};

struct placement {
    struct pool *pool;
    struct node_map *map;
    const char *namespace;
    const struct wish *wish;
    int64_t requests[RESOURCE_LIMIT];
    LIST(struct term) terms;
    json_t *shunned;    /* by topology key, the values where a pod's anti-affinity keeps it out */
    enum filter *fixed; /* for each node: the filter that it fails whatever is placed */
    int64_t *placed;    /* on each node */
};

/* Makes the terms; and counts one more pod of the wish on a node. */
void terms_prepare(struct placement *placement);
void terms_count_own(struct placement *placement, size_t node);
enum filter terms_filter(const struct placement *placement, size_t node);

enum filter placement_filter(const struct placement *placement, size_t node, json_t *volumes);
int64_t placement_free(const struct placement *placement, size_t node, size_t resource);
bool node_map_is_spent(const struct node_map *map);
