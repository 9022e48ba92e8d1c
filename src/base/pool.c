#include "base.h"

struct pooled {
    void *pointer;
    void (*release)(void *pointer);
};

static void *keep(struct pool *pool, void *pointer, void (*release)(void *))
{
    if (pool->count == pool->capacity) {
        pool->capacity = pool->capacity ? 2 * pool->capacity : 32;
        pool->items = allocated(realloc(pool->items, pool->capacity * sizeof *pool->items));
    }
    pool->items[pool->count++] = (struct pooled){pointer, release};
    return pointer;
}

void pool_clear(struct pool *pool)
{
    for_each (item, *pool)
        item->release(item->pointer);
    free(pool->items);
    *pool = (struct pool){0};
}

/* Not calloc, for which glibc has no fast path. */
void *pool_alloc(struct pool *pool, size_t size)
{
    return memset(keep(pool, allocated(malloc(size)), free), 0, size);
}

const char *pool_take(struct pool *pool, char *text)
{
    return text ? keep(pool, text, free) : NULL;
}

const char *pool_copy(struct pool *pool, const char *text)
{
    return text ? pool_take(pool, allocated(strdup(text))) : NULL;
}

static void release_json(void *value)
{
    json_decref(value);
}

json_t *pool_json(struct pool *pool, json_t *value)
{
    return value ? keep(pool, value, release_json) : NULL;
}

/* The room is doubled whenever the count reaches a power of two. */
void *pool_grow(struct pool *pool, void *items, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return items;
    void *larger = pool_alloc(pool, (count ? 2 * count : 1) * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

bool texts_have(struct texts texts, const char *text)
{
    for_each (item, texts)
        if (text_equal(*item, text))
            return true;
    return false;
}

void texts_add_once(struct pool *pool, struct texts *texts, const char *text)
{
    if (!texts_have(*texts, text))
        *list_add(pool, *texts) = pool_copy(pool, text);
}

char *texts_join(struct texts texts, const char *separator)
{
    scoped_json *array = texts_to_json(texts);
    return array_join(array, separator);
}

json_t *texts_to_json(struct texts texts)
{
    json_t *array = json_array();
    for_each (item, texts)
        json_array_append_new(array, text_to_json(*item));
    return array;
}

struct texts texts_from_json(struct pool *pool, json_t *array)
{
    struct texts texts = {0};
    for_each_item (item, array)
        if (json_is_string(item))
            *list_add(pool, texts) = json_string_value(item);
    return texts;
}
