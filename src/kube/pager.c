/* Lists are parsed one at a time. Between two items, the pages of all of them are fetched ahead. */
#include "transfer.h"

enum {
    PAGE_ITEMS = 500,
    /* A page over this is asked for again with fewer items: escaped, one object can take 9 MB. */
    PAGE_LIMIT_BYTES = 96 << 20,
    SHRINK_FACTOR = 25,
    PAGE_LIMIT = 10000,
    START_LIMIT = 3,
    /* No page is asked for ahead while this much waits to be read. */
    AHEAD_LIMIT_BYTES = 48 << 20,
    /* Each counts as at least this, which also bounds the open files and the memory. */
    FILE_PAGE_BYTES = AHEAD_LIMIT_BYTES / 128,
    SMALL_PAGE_BYTES = AHEAD_LIMIT_BYTES / 512,
};

#define METADATA_LIST "PartialObjectMetadataList"
#define ONLY_METADATA "application/json;as=" METADATA_LIST ";g=meta.k8s.io;v=v1,application/json"

struct page {
    struct page *next;
    char *path;
    char *token;               /* with which it was asked for */
    struct transfer *transfer; /* until it has come, or failed */
    int size;                  /* the most items that were asked for */
    size_t bytes;
    struct http_response response;
    char *problem;
};

struct list {
    struct list *next;
    char *path; /* with its selector, and ready for the next parameter */
    int page_size;
    char *impatient_group;
    const char *accept;
    bool leads;
    bool has_moment;    /* its first page has come, and the others will be of that moment */
    bool one_at_a_time; /* its pages may not overlap */
    struct page *pages; /* asked for, and not yet read */
    struct page *last_page;
    char *next_token; /* NULL while none is known */
    json_t *tokens_used;
};

struct list_queue {
    struct http *http;
    struct list *lists; /* the one that is being read is the first */
    struct list **end;
    json_t *silent_groups;
    int64_t pumped_at_ms;
};

static void page_drop(struct page **page)
{
    transfer_close(&(*page)->transfer);
    http_response_close(&(*page)->response);
    free((*page)->path);
    free((*page)->token);
    free((*page)->problem);
    free(*page);
}

static struct page *take_page(struct list *list)
{
    struct page *page = list->pages;
    list->pages = page->next;
    if (!list->pages)
        list->last_page = NULL;
    return page;
}

/* Forgets the pages that were fetched ahead of `last`; all of them for NULL. */
static void drop_pages_after(struct list *list, struct page *last)
{
    for (struct page **link = last ? &last->next : &list->pages; *link;) {
        struct page *page = *link;
        *link = page->next;
        json_object_del(list->tokens_used, page->token);
        page_drop(&page);
    }
    list->last_page = last;
    free(list->next_token);
    list->next_token = NULL;
}

static void go_on_from(struct list *list, const char *token)
{
    drop_pages_after(list, NULL);
    list->next_token = token ? text_format("%s", token) : NULL;
}

static void start_over(struct list *list)
{
    go_on_from(list, "");
    json_object_clear(list->tokens_used);
    list->has_moment = false;
}

static char *list_path(const struct pager *pager)
{
    scoped_text *selector = http_escape(text_or(pager->selector, ""));
    return text_format("%s?%s%s%s", pager->path, *selector ? "fieldSelector=" : "", selector,
                       *selector ? "&" : "");
}

static void insert_list(struct list_queue *queue, struct list **link, const struct pager *pager)
{
    struct list *list = allocated(malloc(sizeof *list));
    const char *group = pager->impatient_group;
    *list = (struct list){.next = *link,
                          .path = list_path(pager),
                          .impatient_group = group ? text_format("%s", group) : NULL,
                          .accept = pager->metadata_only ? ONLY_METADATA : NULL,
                          .page_size = PAGE_ITEMS,
                          .leads = pager->leads,
                          .one_at_a_time = group != NULL, /* it has no second try to spare */
                          .tokens_used = json_object()};
    start_over(list);
    *link = list;
    if (!list->next)
        queue->end = &list->next;
}

static void drop_first_list(struct list_queue *queue)
{
    struct list *list = queue->lists;
    queue->lists = list->next;
    if (!queue->lists)
        queue->end = &queue->lists;
    go_on_from(list, NULL);
    json_decref(list->tokens_used);
    free(list->path);
    free(list->impatient_group);
    free(list);
}

static void start_transfer(struct list_queue *queue, const struct list *list, struct page *page)
{
    scoped_text *escaped = http_escape(page->token);
    page->size = list->page_size;
    free(page->path);
    page->path = text_format("%slimit=%d%s%s", list->path, list->page_size,
                             *escaped ? "&continue=" : "", escaped);
    page->transfer = transfer_start(
        queue->http,
        &(struct http_request){.path = page->path,
                               .accept = list->accept,
                               .limit_bytes = list->page_size > 1 ? PAGE_LIMIT_BYTES : 0,
                               .impatient = list->impatient_group != NULL});
}

static void ask_for_page(struct list_queue *queue, struct list *list)
{
    struct page *page = allocated(calloc(1, sizeof *page));
    *(list->pages ? &list->last_page->next : &list->pages) = page;
    list->last_page = page;
    page->token = list->next_token;
    list->next_token = NULL;
    set_flag(list->tokens_used, page->token, true);

    const char *group = list->impatient_group;
    if (group && !*page->token && json_object_get(queue->silent_groups, group)) {
        page->problem = text_format("not tried, because %s does not answer in time", group);
        return;
    }
    /* What was fetched before this list starts, or starts again, would be older than it. */
    for (struct list *other = queue->lists; list->leads && !*page->token && other;
         other = other->next)
        if (!other->leads && other->pages)
            start_over(other);
    start_transfer(queue, list, page);
}

/* What follows the start of the items is not looked at. */
static char *token_in(const char *text)
{
    static const char key[] = "\"continue\":";
    const char *found = text ? strstr(text, key) : NULL;
    const char *items = found ? strstr(text, "\"items\"") : NULL;
    if (items && items < found)
        return NULL;
    scoped_json *token =
        found ? json_loads(found + strlen(key), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL)
              : NULL;
    return json_string_length(token) ? text_format("%s", json_string_value(token)) : NULL;
}

/* Built-in kinds give it before their items, and custom kinds after. Parsing checks the guess. */
static char *guess_token(const struct page *page)
{
    FILE *body = page->response.body;
    char text[SMALL_ANSWER_BYTES + 1];
    size_t room = sizeof text - 1;
    text[fread(text, 1, room, body)] = '\0';
    char *token = token_in(text);
    if (!token && fseek(body, page->bytes > room ? (long)(page->bytes - room) : 0, SEEK_SET) == 0) {
        text[fread(text, 1, room, body)] = '\0';
        token = token_in(strrchr(text, ']'));
    }
    rewind(body);
    return token;
}

/* After any trouble, the list goes on from that page, and one page at a time. */
static void stop_overlapping(struct list *list, struct page *page)
{
    list->one_at_a_time = true;
    drop_pages_after(list, page);
}

static void note_arrival(struct list_queue *queue, struct list *list, struct page *page)
{
    struct error problem;
    if (transfer_finish(&page->transfer, &page->response, &problem) == 0) {
        list->has_moment = true;
        if (!page->next) {
            free(list->next_token);
            list->next_token = guess_token(page);
        }
        if (page->bytes < PAGE_LIMIT_BYTES / 4)
            list->page_size = 2 * list->page_size < PAGE_ITEMS ? 2 * list->page_size : PAGE_ITEMS;
        else
            list->one_at_a_time = true;
        return;
    }
    stop_overlapping(list, page);
    bool too_slow = page->response.timed_out && page->bytes > PAGE_LIMIT_BYTES / 16;
    if (page->size > 1 && (page->response.too_large || too_slow)) {
        list->page_size = (page->size + SHRINK_FACTOR - 1) / SHRINK_FACTOR;
        http_response_close(&page->response);
        start_transfer(queue, list, page);
        return;
    }
    page->problem = text_format("%s", problem.message);
    if (list->impatient_group && (page->response.timed_out || page->response.status == 429))
        set_flag(queue->silent_groups, list->impatient_group, true);
}

/*
 * The server takes longer to write a page than we take to read it. So from the second page on, the
 * next is asked for as soon as its token has come. Two at most overlap.
 */
static void note_progress(struct list_queue *queue, struct list *list)
{
    int coming = 0;
    for (struct page *page = list->pages; page; page = page->next) {
        if (!page->transfer)
            continue;
        page->bytes = transfer_bytes(page->transfer);
        if (transfer_needed_retry(page->transfer))
            stop_overlapping(list, page);
        if (transfer_has_ended(page->transfer))
            note_arrival(queue, list, page);
        coming += page->transfer != NULL;
    }
    if (coming == 1 && list->has_moment && !list->one_at_a_time && !list->next_token &&
        list->last_page->transfer)
        list->next_token = token_in(transfer_head(list->last_page->transfer));
}

static size_t bytes_ahead(const struct list *list)
{
    size_t sum = 0;
    for (const struct page *page = list->pages; page; page = page->next) {
        size_t least = page->bytes > SMALL_ANSWER_BYTES ? FILE_PAGE_BYTES : SMALL_PAGE_BYTES;
        sum += page->bytes > least ? page->bytes : least;
    }
    return sum;
}

static bool can_ask(const struct list *list)
{
    return list->next_token && !json_object_get(list->tokens_used, list->next_token);
}

static void ask_ahead(struct list_queue *queue)
{
    size_t ahead = 0;
    bool leaders_have_moment = true;
    for (struct list *list = queue->lists; list; list = list->next) {
        note_progress(queue, list);
        ahead += bytes_ahead(list);
        leaders_have_moment &= !list->leads || list->has_moment;
    }
    /* The list that is being read may always be one page ahead. */
    if (queue->lists && !queue->lists->pages && can_ask(queue->lists))
        ask_for_page(queue, queue->lists);
    for (struct list *list = queue->lists; list && ahead < AHEAD_LIMIT_BYTES; list = list->next) {
        if (!can_ask(list) || !(list->leads || leaders_have_moment))
            continue;
        if (!transfers_have_room(queue->http, list->impatient_group != NULL))
            break;
        ask_for_page(queue, list);
    }
}

struct reading {
    struct list_queue *queue;
    struct pager *pager;
    json_t *envelope; /* the page, without its items */
};

static int page_item(void *context, json_t *item, const json_t *head, struct error *err)
{
    (void)head;
    struct reading *reading = context;
    struct list_queue *queue = reading->queue;
    /* A pump costs system calls, and an item only microseconds. */
    if (clock_monotonic_ms() != queue->pumped_at_ms) {
        ask_ahead(queue);
        transfers_pump(queue->http, false);
        queue->pumped_at_ms = clock_monotonic_ms();
    }
    return reading->pager->item(reading->pager->context, item, err);
}

static int page_end(void *context, json_t *document, struct error *err)
{
    struct reading *reading = context;
    if (reading->envelope)
        return error_set(err, "a second document");
    reading->envelope = json_incref(document);
    return 0;
}

/* Gives the continue token, which is empty after the last page; NULL on failure. */
static char *read_next_page(struct list_queue *queue, struct pager *pager, struct error *err)
{
    struct list *list = queue->lists;
    for (ask_ahead(queue); !list->pages || list->pages->transfer; ask_ahead(queue))
        transfers_pump(queue->http, true);
    __attribute__((cleanup(page_drop))) struct page *page = take_page(list);
    pager->status = page->response.status;
    if (page->problem) {
        error_write(err, "%s", page->problem);
        return NULL;
    }

    struct reading reading = {queue, pager, NULL};
    struct document_visitor visitor = {page_item, page_end, &reading, pager->unread,
                                       pager->flattened};
    int outcome = document_read_json(page->response.body, &visitor, err);
    scoped_json *envelope = reading.envelope;
    if (outcome < 0) {
        error_prepend(err, "the answer is not a whole list");
        return NULL;
    }
    scoped_text *list_kind = text_format("%sList", pager->kind);
    const json_t *items = json_object_get(envelope, "items");
    const json_t *next = field(envelope, "metadata.continue");
    bool is_list = field_is(envelope, "kind", list_kind) ||
                   (pager->metadata_only && field_is(envelope, "kind", METADATA_LIST));
    if (is_list && (json_is_array(items) || json_is_null(items)) && (!next || json_is_string(next)))
        return text_format("%s", field_string(envelope, "metadata.continue"));
    error_write(err, "the answer is not a %s (its kind is \"%.60s\")", list_kind,
                field_string(envelope, "kind"));
    return NULL;
}

static int read_pages(struct list_queue *queue, struct pager *pager, bool *worth_restart,
                      struct error *err)
{
    struct list *list = queue->lists;
    *worth_restart = false;
    for (int count = 0; count < PAGE_LIMIT; count++) {
        scoped_text *token = read_next_page(queue, pager, err);
        if (!token) {
            /* A 410 offers a token to go on with, but the list would no longer be of one moment. */
            *worth_restart = pager->status == 410 || pager->status / 100 == 2;
            return -1;
        }
        if (!*token)
            return 0;
        if (!list->pages || !text_equal(list->pages->token, token))
            go_on_from(list, token);
        if (!list->pages && !can_ask(list))
            return error_set(err,
                             "the server repeats a continue token, so the list would never end");
    }
    return error_set(err, "the list is longer than the limit of %d pages", PAGE_LIMIT);
}

int list_queue_read(struct list_queue *queue, struct pager *pager, struct error *err)
{
    scoped_text *path = list_path(pager);
    const struct list *added = queue->lists;
    while (added && !text_equal(added->path, path))
        added = added->next;
    if (!added)
        insert_list(queue, &queue->lists, pager);
    while (added && queue->lists != added)
        drop_first_list(queue);

    int outcome = -1;
    bool worth_restart = true;
    for (int start = 0; start < START_LIMIT && worth_restart; start++) {
        outcome = read_pages(queue, pager, &worth_restart, err);
        if (outcome < 0) {
            pager->discard(pager->context);
            start_over(queue->lists);
        }
    }
    drop_first_list(queue);
    return outcome;
}

void list_queue_add(struct list_queue *queue, const struct pager *pager)
{
    insert_list(queue, queue->end, pager);
}

struct list_queue *list_queue_open(struct http *http)
{
    struct list_queue *queue = allocated(malloc(sizeof *queue));
    *queue =
        (struct list_queue){.http = http, .end = &queue->lists, .silent_groups = json_object()};
    return queue;
}

void list_queue_close(struct list_queue **queue)
{
    if (!*queue)
        return;
    while ((*queue)->lists)
        drop_first_list(*queue);
    json_decref((*queue)->silent_groups);
    free(*queue);
    *queue = NULL;
}

int pager_read(struct http *http, struct pager *pager, struct error *err)
{
    scoped_list_queue *queue = list_queue_open(http);
    return list_queue_read(queue, pager, err);
}
