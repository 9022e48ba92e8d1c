#include "kube.h"

#include <pthread.h>

enum { PAGE_SIZE = 500, PAGE_LIMIT = 10000, START_LIMIT = 3 };

/* The request for one page. While its thread runs, nothing else may use `http`. */
struct fetch {
    struct http *http;
    char *path; /* NULL until it has begun */
    pthread_t thread;
    bool running;
    int outcome;
    struct http_response response;
    struct error problem;
};

struct list {
    struct http *http;
    struct pager *pager;
    json_t *tokens_seen;
    json_t *envelope; /* the page that is being read, without its items */
    struct fetch next;
};

static void *fetch_run(void *context)
{
    struct fetch *fetch = context;
    fetch->outcome = http_send(fetch->http, &(struct http_request){.path = fetch->path},
                               &fetch->response, &fetch->problem);
    return NULL;
}

static void fetch_wait(struct fetch *fetch)
{
    if (fetch->running)
        pthread_join(fetch->thread, NULL);
    fetch->running = false;
}

static void fetch_drop(struct fetch *fetch)
{
    fetch_wait(fetch);
    http_response_close(&fetch->response);
    free(fetch->path);
}

static void list_drop(struct list *list)
{
    fetch_drop(&list->next);
    json_decref(list->tokens_seen);
    json_decref(list->envelope);
}

/* Does nothing for a token that was used before. */
static void ask_for_page(struct list *list, const char *token)
{
    if (list->next.path || json_object_get(list->tokens_seen, token))
        return;
    set_flag(list->tokens_seen, token, true);
    char *path = text_format("%s?limit=%d", list->pager->path, PAGE_SIZE);
    scoped_text *selector = http_escape(text_or(list->pager->selector, ""));
    scoped_text *escaped_token = http_escape(token);
    if (*selector)
        text_append(&path, "&", "fieldSelector=%s", selector);
    if (*token)
        text_append(&path, "&", "continue=%s", escaped_token);
    list->next = (struct fetch){.http = list->http, .path = path, .running = true};
    out_of_memory_if(pthread_create(&list->next.thread, NULL, fetch_run, &list->next) != 0);
}

static int page_item(void *context, json_t *item, const json_t *head, struct error *err)
{
    struct list *list = context;
    /* Built-in kinds give the token first, so the server makes a page while one is parsed. */
    ask_for_page(list, field_string(head, "metadata.continue"));
    return list->pager->item(list->pager->context, item, err);
}

static int page_end(void *context, json_t *document, struct error *err)
{
    struct list *list = context;
    if (list->envelope)
        return error_set(err, "a second document");
    list->envelope = json_incref(document);
    return 0;
}

static int read_next_page(struct list *list, struct error *err)
{
    fetch_wait(&list->next);
    __attribute__((cleanup(fetch_drop))) struct fetch page = list->next;
    list->next = (struct fetch){0};
    list->pager->status = page.response.status;
    if (page.outcome < 0)
        return error_set(err, "%s", page.problem.message);

    json_decref(list->envelope);
    list->envelope = NULL;
    struct document_visitor visitor = {
        .item = page_item, .end = page_end, .context = list, .unread = list->pager->unread};
    if (document_read_json(page.response.body, &visitor, err) < 0)
        return error_wrap(err, "the answer is not a whole list");

    scoped_text *list_kind = text_format("%sList", list->pager->kind);
    const json_t *items = json_object_get(list->envelope, "items");
    const json_t *next = field(list->envelope, "metadata.continue");
    if (field_is(list->envelope, "kind", list_kind) &&
        (json_is_array(items) || json_is_null(items)) && (!next || json_is_string(next)))
        return 0;
    return error_set(err, "the answer is not a %s (its kind is \"%.60s\")", list_kind,
                     field_string(list->envelope, "kind"));
}

static int read_pages(struct http *http, struct pager *pager, bool *worth_restart,
                      struct error *err)
{
    __attribute__((cleanup(list_drop))) struct list list = {
        .http = http, .pager = pager, .tokens_seen = json_object()};
    *worth_restart = false;
    ask_for_page(&list, "");
    for (int count = 0; count < PAGE_LIMIT; count++) {
        if (read_next_page(&list, err) < 0) {
            /* A 410 offers a token to go on with, but the list would no longer be of one moment. */
            *worth_restart = pager->status == 410 || pager->status / 100 == 2;
            return -1;
        }
        const char *token = field_string(list.envelope, "metadata.continue");
        if (!*token)
            return 0;
        ask_for_page(&list, token);
        if (!list.next.path)
            return error_set(err,
                             "the server repeats a continue token, so the list would never end");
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
