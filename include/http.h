/* Requests to the API server, with verified TLS, timeouts and bounded retries. */
#pragma once

#include "error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct http;

/* `access` is from kubeconfig.h. Sends nothing yet. */
struct http *http_open(json_t *access, int64_t timeout_ms, struct error *err);
void http_close(struct http **http);
#define scoped_http __attribute__((cleanup(http_close))) struct http

/* These two are asked with a POST, but store nothing, and so count as reads. */
#define HTTP_IDENTITY_REVIEW "/apis/authentication.k8s.io/v1/selfsubjectreviews"
#define HTTP_ACCESS_REVIEW "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"

/* Until this is called, all but reads are refused before a byte is sent. */
void http_allow_writes(struct http *http);

/* How far this machine's clock was ahead of the last Date header; false if none has come. */
bool http_clock_skew(const struct http *http, int64_t *seconds);

struct http_request {
    const char *method; /* NULL for GET; only a read is ever sent twice */
    const char *path;   /* with its query, escaped */
    const char *accept;
    const char *content_type;
    const char *body;
};

struct http_response {
    long status; /* 0 when no whole answer came */
    FILE *body;  /* a temporary file, so that no answer has to fit in memory */
};

void http_response_close(struct http_response *response);
#define scoped_response __attribute__((cleanup(http_response_close))) struct http_response

/* Anything but a 2xx is an error, which quotes the server's message. */
int http_send(struct http *http, const struct http_request *request, struct http_response *response,
              struct error *err);

/* A small answer, parsed whole. `status` may be NULL. */
json_t *http_get_json(struct http *http, const char *path, const char *accept, long *status,
                      struct error *err);

/* The same for any request. */
json_t *http_send_json(struct http *http, const struct http_request *request, long *status,
                       struct error *err);

/* Makes text safe as one part of a path or query. */
char *http_escape(const char *text);
