#include "record.h"

#include <ctype.h>

LAYOUT(object_meta, MEMBER(namespace), MEMBER(name), MEMBER(uid));

/* storage_class is storageClass in JSON. */
void members_set_keys(struct member *members)
{
    for (struct member *member = members; member->name; member++) {
        char *end = member->key.text;
        for (const char *at = member->name; *at; at++)
            *end++ = (char)(*at == '_' ? toupper((unsigned char)*++at) : *at);
    }
}

int word_index(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (text_equal(words[i], word))
            return i;
    return -1;
}

/* Every LIST has this shape. It is copied, since its items have another type. */
struct any_list {
    char *items;
    size_t count;
};

static json_t *list_to_json(const struct layout *layout, const void *place)
{
    struct any_list list;
    memcpy(&list, place, sizeof list);
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, record_write(layout, list.items + i * layout->size, NULL));
    return array;
}

json_t *member_write(const struct member *member, const void *record)
{
    const void *place = (const char *)record + member->offset;
    const struct optional *optional = place;
    switch (member->type) {
    case MEMBER_TEXT:
        return text_to_json(*(char *const *)place);
    case MEMBER_FLAG:
        return json_boolean(*(const bool *)place);
    case MEMBER_NUMBER:
        return json_integer(*(const int64_t *)place);
    case MEMBER_NONZERO:
        return *(const int64_t *)place ? json_integer(*(const int64_t *)place) : json_null();
    case MEMBER_OPTIONAL:
        return optional->known ? json_integer(optional->value) : json_null();
    case MEMBER_ENUM:
        return text_to_json(text_or(member->words[*(const int *)place], NULL));
    case MEMBER_TEXTS:
        return texts_to_json(*(const struct texts *)place);
    case MEMBER_JSON:
        return *(json_t *const *)place ? json_incref(*(json_t *const *)place) : json_null();
    case MEMBER_PART:
    case MEMBER_INLINE:
        return record_write(member->layout(), place, NULL);
    case MEMBER_LIST:
        return list_to_json(member->layout(), place);
    }
    return NULL;
}

/* Most members are left out, and need not become JSON first. */
static bool is_unset(const struct member *member, const void *place)
{
    static const char zeros[sizeof(struct any_list)];
    bool is_list = member->type == MEMBER_TEXTS || member->type == MEMBER_LIST;
    return member->type == MEMBER_TEXT   ? text_is_empty(*(char *const *)place)
           : member->type == MEMBER_FLAG ? !*(const bool *)place
                                         : is_list && memcmp(place, zeros, sizeof zeros) == 0;
}

/* Gives NULL for NULL where there is nothing to write. */
static json_t *add_members(const struct layout *layout, const void *record, json_t *object)
{
    for (const struct member *member = layout->members; member->name; member++) {
        const void *place = (const char *)record + member->offset;
        if (member->type == MEMBER_INLINE) {
            object = add_members(member->layout(), place, object);
        } else if (!is_unset(member, place)) {
            scoped_json *value = member->type == MEMBER_PART
                                     ? add_members(member->layout(), place, NULL)
                                     : member_write(member, record);
            if (value && !json_is_null(value) && !json_is_false(value))
                set_copy(object = object ? object : json_object(), member->key.text, value);
        }
    }
    return object;
}

json_t *record_write(const struct layout *layout, const void *record, json_t *object)
{
    return add_members(layout, record, object ? object : json_object());
}

static void list_from_json(struct pool *pool, const struct layout *layout, void *place,
                           json_t *array)
{
    struct any_list list = {0};
    for_each_item (item, array) {
        list.items = pool_grow(pool, list.items, list.count, layout->size);
        record_read(pool, layout, list.items + list.count++ * layout->size, item);
    }
    memcpy(place, &list, sizeof list);
}

bool member_read(struct pool *pool, const struct member *member, void *record, json_t *value)
{
    void *place = (char *)record + member->offset;
    if (!value || json_is_null(value))
        return true;
    switch (member->type) {
    case MEMBER_TEXT:
        return (*(const char **)place = json_string_value(value));
    case MEMBER_FLAG:
        *(bool *)place = value_is_true(value);
        return true;
    case MEMBER_NUMBER:
    case MEMBER_NONZERO:
        *(int64_t *)place = value_number(value, 0);
        return json_is_number(value);
    case MEMBER_OPTIONAL:
        *(struct optional *)place =
            (struct optional){json_is_number(value), value_number(value, 0)};
        return json_is_number(value);
    case MEMBER_ENUM: {
        int index = word_index(member->words, json_string_value(value));
        *(int *)place = index < 0 ? 0 : index;
        return index >= 0;
    }
    case MEMBER_TEXTS:
        *(struct texts *)place = texts_from_json(pool, value);
        return true;
    case MEMBER_JSON:
        *(json_t **)place = value;
        return true;
    case MEMBER_PART:
    case MEMBER_INLINE:
        record_read(pool, member->layout(), place, value);
        return true;
    case MEMBER_LIST:
        list_from_json(pool, member->layout(), place, value);
        return true;
    }
    return false;
}

void *record_read(struct pool *pool, const struct layout *layout, void *record, json_t *object)
{
    record = record ? record : pool_alloc(pool, layout->size);
    for (const struct member *member = layout->members; object && member->name; member++)
        member_read(pool, member, record,
                    member->type == MEMBER_INLINE ? object
                                                  : json_object_get(object, member->key.text));
    return record;
}
