/* Asks the API server which kinds it serves, and where. */
#pragma once

#include "catalogue.h"
#include "http.h"

struct endpoint {
    char prefix[400]; /* "/apis/kubeflow.org/v1" */
    char resource[128];
    bool namespaced;
};

enum presence { PRESENCE_SERVED, PRESENCE_ABSENT, PRESENCE_UNKNOWN };

/* The server's groups: one request. It is the first of a scan, so it also tests the login. */
json_t *discovery_fetch(struct http *http, struct error *err);

/* An old server is asked again for the kind's group. `err` says why a presence is unknown. */
enum presence discovery_locate(struct http *http, json_t *groups, const struct kind *kind,
                               struct endpoint *endpoint, struct error *err);
