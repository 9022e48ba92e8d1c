/* Finds out where the cluster is and how to log in, as kubectl would. It sends nothing. */
#pragma once

#include "error.h"

#include <jansson.h>

/*
 * Tries `path`, $KUBECONFIG, ~/.kube/config and the pod's service account, in that order; `path`
 * and `context` may be NULL. The result has:
 *
 *   contextName, clusterName, server (with no password or last slash),
 *   cluster and user: the kubeconfig's entries, with paths made whole,
 *   authority, certificate and key: PEM text, where given.
 */
json_t *kubeconfig_resolve(const char *path, const char *context, struct error *err);

/* Reads the PEM text that the entries name. Only a command that connects needs it. */
int kubeconfig_read_certificates(json_t *access, struct error *err);
