#include "pager.h"

#include "document.h"
#include "field.h"
#include "text.h"

enum { PAGE_SIZE = 500, PAGE_LIMIT = 10000, START_LIMIT = 3 };

struct page {
    struct pager *pager;
    json_t *envelopes;
};

static int page_item(void *context, json_t *item, const json_t *head, struct error *err)
{
    (void)head;
    struct pager *pager = ((struct page *)context)->pager;
    return pager->item(pager->context, item, err);
}

static int page_end(void *context, json_t *document, struct error *err)
{
    struct page *page = context;
    json_array_append(page->envelopes, document);
    return json_array_size(page->envelopes) == 1 ? 0 : error_set(err, "a second document");
}

/* Gives the page without its items. */
static json_t *read_page(struct http *http, struct pager *pager, const char *token,
                         struct error *err)
{
    scoped_text *path = text_format("%s?limit=%d", pager->path, PAGE_SIZE);
    scoped_text *selector = http_escape(text_or(pager->selector, ""));
    scoped_text *escaped_token = http_escape(token);
    if (*selector)
        text_append(&path, "&", "fieldSelector=%s", selector);
    if (*token)
        text_append(&path, "&", "continue=%s", escaped_token);

    scoped_response response = {0};
    int outcome = http_send(http, &(struct http_request){.path = path}, &response, err);
    pager->status = response.status;
    if (outcome < 0)
        return NULL;
    scoped_json *envelopes = json_array();
    struct page page = {pager, envelopes};
    struct document_visitor visitor = {.item = page_item, .end = page_end, .context = &page};
    if (document_read_json(response.body, &visitor, err) < 0) {
        error_prepend(err, "the answer is not a whole list");
        return NULL;
    }

    json_t *envelope = json_array_get(envelopes, 0);
    scoped_text *list_kind = text_format("%sList", pager->kind);
    const json_t *items = json_object_get(envelope, "items");
    const json_t *next = field(envelope, "metadata.continue");
    if (field_is(envelope, "kind", list_kind) && (json_is_array(items) || json_is_null(items)) &&
        (!next || json_is_string(next)))
        return json_incref(envelope);
    error_write(err, "the answer is not a %s (its kind is \"%.60s\")", list_kind,
                field_string(envelope, "kind"));
    return NULL;
}

static int read_pages(struct http *http, struct pager *pager, bool *worth_restart,
                      struct error *err)
{
    scoped_json *tokens_seen = json_object();
    scoped_json *envelope = NULL;
    *worth_restart = false;
    for (int count = 0; count < PAGE_LIMIT; count++) {
        json_t *next = read_page(http, pager, field_string(envelope, "metadata.continue"), err);
        json_decref(envelope);
        envelope = next;
        if (!envelope) {
            /* A 410 offers a token to go on with, but the list would no longer be of one moment. */
            *worth_restart = pager->status == 410 || pager->status / 100 == 2;
            return -1;
        }
        const char *token = field_string(envelope, "metadata.continue");
        if (!*token)
            return 0;
        if (json_object_get(tokens_seen, token))
            return error_set(err,
                             "the server repeats a continue token, so the list would never end");
        set_flag(tokens_seen, token, true);
    }
    return error_set(err, "the list is longer than the limit of %d pages", PAGE_LIMIT);
}

int pager_read(struct http *http, struct pager *pager, struct error *err)
{
    bool worth_restart = true;
    for (int start = 0; start < START_LIMIT && worth_restart; start++) {
        if (read_pages(http, pager, &worth_restart, err) == 0)
            return 0;
        pager->discard(pager->context);
    }
    return -1;
}
