/* A settings file that was read, written as JSON and read again must be the same. */
#include "fuzz.h"

static json_t *load(const void *data, size_t size, json_t *lines)
{
    scoped_file *file = allocated(fmemopen((void *)data, size, "r"));
    struct error err = {0};
    json_t *document = document_load_yaml(file, lines, &err);
    require(document || *err.message);
    return document;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_decref(fuzz_documents(document_read_yaml, data, size));
    scoped_json *lines = json_object();
    scoped_json *document = load(data, size, lines);
    scoped_text *text = json_dumps(document, JSON_ENSURE_ASCII);
    require(!document || text);
    /* libyaml takes no surrogate pair, and no key over 1,024 bytes. */
    if (text && !strstr(text, "\\uD") && !strchr(text, 0x7f) && strlen(text) < 1024) {
        scoped_json *again = load(text, strlen(text), NULL);
        require(json_equal(document, again));
    }
    return 0;
}
