/* A list of what to clean. Cut short at any byte, it must name no other PVC without saying so. */
#include "fuzz.h"
#include "plan.h"

static int collect(void *entries, const struct listed *entry, struct error *err)
{
    (void)err;
    require(entry->word || !text_is_empty(entry->claim.name));
    /* A uid tells a row's PVC from any other, whatever is left of its name. */
    if (entry->review.may_be_cut || entry->claim.uid)
        return 0;
    scoped_text *line = text_format("%zu", entry->line);
    json_object_set_new(entries, line, text_to_json(entry->word ? entry->word : entry->claim.name));
    return 0;
}

/* The name on each line, as far as the text could be read. */
static json_t *names_in(const uint8_t *data, size_t size)
{
    scoped_text *text = fuzz_text(data, size);
    json_t *entries = json_object();
    struct error err = {0};
    require(list_read(text, 0, collect, entries, &err) == 0 || *err.message);
    return entries;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    scoped_json *whole = names_in(data + 1, size - 1);
    scoped_json *cut = names_in(data + 1, *data % size);
    const char *line = NULL;
    json_t *name = NULL;
    json_object_foreach (cut, line, name)
        require(!json_object_get(whole, line) || json_equal(json_object_get(whole, line), name));
    return 0;
}
