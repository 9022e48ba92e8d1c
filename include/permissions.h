/* What stranded needs to be allowed, whether it is, and the RBAC that would allow the rest. */
#pragma once

#include "catalogue.h"
#include "connection.h"

/*
 * {needs: [{purpose: scan or clean, verb, group, resource, namespace, required, allowed}],
 *  platforms: [name], problems: [sentence]}
 *
 * With `namespaces`, what is namespaced is asked about in each of them. NULL on failure.
 */
json_t *permissions_survey(const struct connection *connection, const struct catalogue *catalogue,
                           json_t *namespaces, struct error *err);

/* The user as the server sees it: {username, groups}. */
json_t *permissions_identity(const struct connection *connection, struct error *err);

/*
 * YAML that grants `user` the needs of one purpose that are not allowed; empty if there are none.
 */
char *permissions_rbac(json_t *needs, const char *purpose, const char *user);
