/* Our reader and writer of JSON must agree with jansson's. */
#include "fuzz.h"

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped_json *documents = fuzz_documents(document_read_json, data, size);
    scoped_text *text = fuzz_text(data, size);
    /* These are meant to differ. */
    if (strlen(text) < size || strstr(text, "unread") || strstr(text, "managedFields") ||
        strstr(text, "\\u0000") || count_of(text, "items") + count_of(text, "\\u006") > 1 ||
        count_of(text, "[") + count_of(text, "{") >= DOCUMENT_DEPTH_LIMIT)
        return 0;
    scoped_json *whole = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
    scoped_json *wanted =
        json_is_array(whole) ? json_pack("{sO}", "items", whole) : json_incref(whole);
    require((json_array_size(documents) == 1) == (wanted != NULL));
    require(!wanted || json_equal(json_array_get(documents, 0), wanted));
    scoped_json *any = json_loads(text, JSON_DECODE_ANY, NULL);
    scoped_json *stored = json_from_text(text);
    require(any ? json_equal(any, stored) : !stored);
    scoped_text *dumped = json_dumps(any, JSON_ENCODE_ANY);
    scoped_text *written = any ? json_text(any, 0) : NULL;
    require(!any || text_equal(written, dumped));
    return 0;
}
