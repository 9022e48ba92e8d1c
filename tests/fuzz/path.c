/*
 * The first line is a catalogue path, and the rest an object. Each pointer must lead to its value.
 */
#include "fuzz.h"

static json_t *follow(json_t *value, const char *pointer)
{
    while (*pointer == '/') {
        size_t length = strcspn(pointer + 1, "/");
        scoped_text *token = text_format("%.*s", (int)length, pointer + 1);
        scoped_text *slashes = text_replace(token, "~1", "/");
        scoped_text *key = text_replace(slashes, "~0", "~");
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_get(value, key);
        pointer += 1 + length;
    }
    return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped_text *text = fuzz_text(data, size);
    char *rest = text;
    const char *path = strsep(&rest, "\n");
    scoped_json *object = json_loads(text_or(rest, "{}"), 0, NULL);
    if (!path_is_valid(path))
        return 0;
    bool mistyped = false;
    scoped_json *values = path_select(object, path, &mistyped);
    scoped_json *pointers = path_pointers(object, path);
    require(json_array_size(values) == json_array_size(pointers));
    for_each_item (pointer, pointers)
        require(follow(object, json_string_value(pointer)) ==
                json_array_get(values, pointer_index));
    return 0;
}
