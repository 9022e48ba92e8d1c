/* Reads one list from the API server, page by page. */
#pragma once

#include "http.h"

struct pager {
    const char *path;          /* of the list, with no query */
    const char *selector;      /* a field selector, or NULL */
    const char *kind;          /* of the items; an answer of another kind is a fault */
    const char *const *unread; /* as in document.h */

    /* It must send no request: the next page is on its way meanwhile. */
    int (*item)(void *context, json_t *item, struct error *err);
    /* Forgets every item so far: the list starts again, or has failed. */
    void (*discard)(void *context);
    void *context;

    long status; /* out: the last HTTP status; 0 when no whole answer came */
};

int pager_read(struct http *http, struct pager *pager, struct error *err);
