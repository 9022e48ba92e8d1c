/* Runs a kubeconfig's credential plugin, as EKS, GKE and AKS need. */
#pragma once

#include "error.h"

#include <jansson.h>

/* `access` is from kubeconfig.h. Gives the `status` of the ExecCredential that was printed. */
json_t *exec_plugin_run(const json_t *access, struct error *err);
