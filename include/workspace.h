/*
 * Kubeflow's Notebooks and Workspaces, and jupyter-k8s's Workspaces: rows of diagnosis_workspaces.
 */
#pragma once

#include "rules.h"

/*
 * Appends what the operator would create for it and does not exist yet. `parts` are rows of
 * diagnosis_parts. With `as_written`, the pod comes from the workspace's own spec even where the
 * operator has made a workload from it.
 */
void workspace_demand(const struct judge *judge, json_t *workspace, json_t *parts, bool as_written,
                      json_t *demand);

struct template_search {
    json_t *found;  /* has namespace, name and aside; NULL when there is none */
    char *problem;  /* why the operator would refuse the reference */
    bool too_large; /* the workspace or its template, so nothing can be said */
};

/* Finds a jupyter-k8s Workspace's template as its operator does. */
struct template_search template_find(const struct judge *judge, json_t *workspace);
void template_search_drop(struct template_search *search);
#define scoped_template __attribute__((cleanup(template_search_drop))) struct template_search

/* The Workspace's spec with the defaults that admission takes from the template. */
json_t *template_apply_defaults(const json_t *workspace, const json_t *template);
