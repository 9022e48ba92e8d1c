/*
 * What rules need of an object only while the scan lasts. Unlike facts, it never reaches the
 * history, so it may hold an environment value that a template's rule must see.
 */
#pragma once

#include "catalogue.h"

#define KIND_NOTEBOOK "Notebook.kubeflow.org"
#define KIND_KUBEFLOW_WORKSPACE "Workspace.kubeflow.org"
#define KIND_JUPYTER_WORKSPACE "Workspace.workspace.jupyter.org"
#define KIND_TRAIN_JOB "TrainJob.trainer.kubeflow.org"

/*
 * NULL when there is nothing. A workload has {pod, replicas}, and a claim {claim}; see digest.h.
 * Pods and most workloads get one only `for_check`, since a scan has no use for it.
 */
json_t *aside_of(const struct kind *kind, json_t *object, bool for_check);

/* The kinds that `check` has something to say about. */
bool aside_is_checkable(const struct kind *kind);
