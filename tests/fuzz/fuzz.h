/* What the libFuzzer targets share. Besides a crash, each looks for a wrong answer. */
#pragma once

#include "base.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return allocated(strndup((const char *)data, size));
}

static inline int fuzz_item(void *items, json_t *item, const json_t *head, struct error *err)
{
    (void)head, (void)err;
    return json_array_append(json_object_get(items, "pending"), item);
}

static inline int fuzz_end(void *items, json_t *document, struct error *err)
{
    (void)err;
    if (json_array_size(json_object_get(items, "pending")) > 0)
        json_object_set(document, "items", json_object_get(items, "pending"));
    json_object_set_new(items, "pending", json_array());
    return json_array_append(json_object_get(items, "documents"), document);
}

typedef int fuzz_reader(FILE *file, const struct document_visitor *visitor, struct error *err);

/* Every document, with its items put back; NULL when the reader refuses, which it must explain. */
static inline json_t *fuzz_documents(fuzz_reader *read, const void *data, size_t size)
{
    static const char *const unread[] = {"unread", NULL};
    scoped_json *found = json_pack("{s[]s[]}", "pending", "documents");
    scoped_file *file = allocated(fmemopen((void *)data, size, "r"));
    struct error err = {0};
    if (read(file, &(struct document_visitor){fuzz_item, fuzz_end, found, .unread = unread},
             &err) == 0)
        return json_incref(json_object_get(found, "documents"));
    require(*err.message);
    return NULL;
}
