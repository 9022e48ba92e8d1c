/* An API server that has answered, accepted the login, and said which cluster it is. */
#pragma once

#include "http.h"

struct connection {
    struct http *http;
    json_t *groups; /* for discovery.h */
    json_t *origin; /* as in source.h */
};

/* `access` is from kubeconfig.h. */
int connection_open(struct connection *connection, json_t *access, int64_t timeout_ms,
                    struct error *err);
void connection_close(struct connection *connection);
#define scoped_connection __attribute__((cleanup(connection_close))) struct connection
