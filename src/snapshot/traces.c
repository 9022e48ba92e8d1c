/* Searches what objects say for the signs by which unused claims and their volumes are known. */
#include "embedded.h"
#include "facts.h"

#include <ctype.h>
#include <errno.h>

enum { FILTER_BYTES = 1 << 18, SHORTEST_STORAGE_NAME = 4, TRACES_OF_A_SIGN_LIMIT = 100 };

enum sign_type {
    SIGN_PREFIX, /* the first words of a longer sign */
    SIGN_NAMESPACE,
    SIGN_ANY_NAME,  /* of a claim in some namespace */
    SIGN_NAME,      /* those two hashed together */
    SIGN_FULL_NAME, /* NAMESPACE/NAME, in an annotation */
    SIGN_UID,
    SIGN_VOLUME,
    SIGN_PLAIN_VOLUME, /* its name is an ordinary word, so the field must be for volumes */
    SIGN_STORAGE,
    SIGN_FOLDER, /* it must follow a slash */
};

static const struct {
    const char *code, *words;
} sign_names[] = {[SIGN_NAME] = {"name", "its name"},
                  [SIGN_FULL_NAME] = {"name", "its name"},
                  [SIGN_UID] = {"uid", "its UID"},
                  [SIGN_VOLUME] = {"volume", "the name of its PersistentVolume"},
                  [SIGN_PLAIN_VOLUME] = {"volume", "the name of its PersistentVolume"},
                  [SIGN_STORAGE] = {"storage", "its storage"},
                  [SIGN_FOLDER] = {"storage", "its folder"}};

/* A sign is a run of whole words. A collision of hashes can only hold a deletion back. */
struct sign {
    uint64_t hash;
    uint32_t sought;       /* its row in that table */
    uint32_t last_speaker; /* that had it */
    uint8_t type, traces;
};

/* The name of a claim or of a namespace that the speaker has said. */
struct mention {
    const struct sign *sign;
    const char *field;
    bool reaches; /* into other namespaces */
};

struct finder {
    struct db *db;
    struct pool pool;
    LIST(struct sign) signs; /* in order */
    uint8_t *filter;         /* spares most words the binary search */

    uint32_t speaker_number;
    struct pool speaker_pool;
    const char *speaker[SPEAKER_PARTS];
    LIST(struct mention) names, namespaces;
    enum saying saying;
    char field[FIELD_LIMIT_BYTES + 1];
};

static bool is_in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '-' || byte == '_';
}

/* Moves `*at` to the next word, and gives its length. The dash of ${NAME:-default} is no part. */
static size_t next_word(const char **at)
{
    while (**at && !is_in_word(**at))
        *at += text_starts_with(*at, ":-") ? 2 : 1;
    size_t length = 0;
    while (is_in_word((*at)[length]))
        length++;
    return length;
}

static uint64_t hash_word(uint64_t before, const char *word, size_t length)
{
    return text_hash(text_hash(before, " ", 1), word, length);
}

static uint64_t hash_pair(uint64_t namespace, uint64_t name)
{
    return text_hash(namespace, (const char *)&name, sizeof name);
}

/* The signs */

static void add_sign(struct finder *finder, uint64_t hash, enum sign_type type, uint32_t sought)
{
    uint8_t *bits = &finder->filter[hash / 8 % FILTER_BYTES];
    *bits |= (uint8_t)(1U << (hash % 8));
    *list_add(&finder->pool, finder->signs) = (struct sign){hash, sought, .type = (uint8_t)type};
}

static uint64_t add_words(struct finder *finder, const char *text, enum sign_type type,
                          uint32_t sought)
{
    uint64_t hash = HASH_START;
    for (size_t length; text && (length = next_word(&text)); text += length) {
        if (hash != HASH_START)
            add_sign(finder, hash, SIGN_PREFIX, 0);
        hash = hash_word(hash, text, length);
    }
    if (hash != HASH_START)
        add_sign(finder, hash, type, sought);
    return hash;
}

static void add_storage(struct finder *finder, const char *name, uint32_t sought)
{
    if (strlen(name) >= SHORTEST_STORAGE_NAME)
        add_words(finder, name, *name == '/' ? SIGN_FOLDER : SIGN_STORAGE, sought);
}

static void add_sought(struct finder *finder, const struct row *row)
{
    uint32_t id = (uint32_t)row_number(row, "id");
    const char *volume = text_or(row_text(row, "volume"), "");
    const char *uid = row_text(row, "uid");
    const json_t *storage = row_json(row, "storage");
    const char *namespace = row_text(row, "namespace");
    const char *name = row_text(row, "name");
    if (name) {
        add_sign(finder,
                 hash_pair(add_words(finder, namespace, SIGN_NAMESPACE, 0),
                           add_words(finder, name, SIGN_ANY_NAME, 0)),
                 SIGN_NAME, id);
        add_words(finder, pool_format(row->pool, "%s/%s", namespace, name), SIGN_FULL_NAME, id);
    }
    add_words(finder, uid, SIGN_UID, id);
    add_words(finder, volume, strpbrk(volume, "-.0123456789") ? SIGN_VOLUME : SIGN_PLAIN_VOLUME,
              id);
    /* The volume of a restored claim is named after an earlier one. */
    const char *uuid = text_find_uuid(volume, strlen(volume));
    if (uuid && !text_starts_with(uuid, uid))
        add_sign(finder, hash_word(HASH_START, uuid, UUID_BYTES), SIGN_VOLUME, id);
    if (!field_is(storage, "handle", volume))
        add_storage(finder, field_string(storage, "handle"), id);
    for_each_item (place, field(storage, "places"))
        add_storage(finder, json_string_value(place), id);
}

static int by_hash(const void *first, const void *second)
{
    const struct sign *a = first;
    const struct sign *b = second;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return a->type != b->type ? a->type - b->type
                              : (a->sought > b->sought) - (a->sought < b->sought);
}

static void order_signs(struct finder *finder)
{
    qsort(finder->signs.items, finder->signs.count, sizeof(struct sign), by_hash);
    size_t kept = 0;
    for_each (sign, finder->signs)
        if (kept == 0 || by_hash(sign, &finder->signs.items[kept - 1]) != 0)
            finder->signs.items[kept++] = *sign;
    finder->signs.count = kept;
}

/* The place of the first sign with that hash, or of a later one. */
static size_t find_sign(const struct finder *finder, uint64_t hash)
{
    size_t low = 0;
    size_t high = finder->signs.count;
    if (!(finder->filter[hash / 8 % FILTER_BYTES] & (1U << (hash % 8))))
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (finder->signs.items[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define for_each_sign(each, finder, wanted)                                                        \
    for (struct sign * (each) = (finder)->signs.items + find_sign(finder, wanted);                 \
         (each) < (finder)->signs.items + (finder)->signs.count && (each)->hash == (wanted);       \
         (each)++)

/* The search */

static void add_trace(struct finder *finder, struct sign *sign, const char *field)
{
    const char *const *speaker = finder->speaker;
    bool of_snapshot = finder->saying == SAYS_SOURCE;
    if (sign->traces == TRACES_OF_A_SIGN_LIMIT && !of_snapshot)
        return;
    const char *shown = pool_take(&finder->speaker_pool, text_printable(field, FIELD_LIMIT_BYTES));
    db_run(finder->db, sql_trace_add, ARG(sought, (int64_t)sign->sought),
           ARG(kind, speaker[SPEAKER_KIND]), ARG(namespace, speaker[SPEAKER_NAMESPACE]),
           ARG(name, speaker[SPEAKER_NAME]), ARG(uid, speaker[SPEAKER_UID]),
           ARG(owner, speaker[SPEAKER_OWNER]), ARG(owner_uid, speaker[SPEAKER_OWNER_UID]),
           ARG(code, sign_names[sign->type].code), ARG(sign, sign_names[sign->type].words),
           ARG(field, shown), ARG(of_snapshot, of_snapshot));
    if (!of_snapshot && sqlite3_changes(db_handle(finder->db)) > 0)
        sign->traces++;
}

static bool reaches(enum saying saying)
{
    return saying == SAYS_NAMES || saying == SAYS_OF_VOLUME;
}

static bool counts(const struct finder *finder, enum sign_type type, bool after_slash)
{
    enum saying saying = finder->saying;
    const char *key = text_or(strrchr(finder->field, '.'), finder->field);
    if (type == SIGN_NAMESPACE || type == SIGN_ANY_NAME)
        return saying == SAYS_OWN_NAMES || reaches(saying);
    if (saying == SAYS_OWN_NAMES)
        return false;
    if (type == SIGN_FULL_NAME)
        return saying == SAYS_STORAGE && text_starts_with(finder->field, "metadata.annotations");
    if (type == SIGN_PLAIN_VOLUME)
        return strcasestr(key, "volume") || strcasestr(key, "pv");
    return type == SIGN_UID || type == SIGN_VOLUME ||
           (saying >= SAYS_STORAGE &&
            (type == SIGN_STORAGE || (type == SIGN_FOLDER && after_slash)));
}

/* True when more words may make a sign of it. */
static bool look_up(struct finder *finder, uint64_t hash, bool after_slash)
{
    bool goes_on = false;
    for_each_sign(sign, finder, hash)
    {
        goes_on |= sign->type == SIGN_PREFIX;
        if (sign->last_speaker == finder->speaker_number ||
            !counts(finder, sign->type, after_slash))
            continue;
        sign->last_speaker = finder->speaker_number;
        struct pool *pool = &finder->speaker_pool;
        struct mention mention = {sign, pool_copy(pool, finder->field), reaches(finder->saying)};
        if (sign->type == SIGN_NAMESPACE)
            *list_add(pool, finder->namespaces) = mention;
        else if (sign->type == SIGN_ANY_NAME)
            *list_add(pool, finder->names) = mention;
        else
            add_trace(finder, sign, finder->field);
    }
    return goes_on;
}

static void search_text(struct finder *finder, const char *text)
{
    const char *word = text;
    for (size_t length; (length = next_word(&word)); word += length) {
        bool after_slash = word > text && (word[-1] == '/' || word[-1] == '\\');
        uint64_t hash = hash_word(HASH_START, word, length);
        const char *next = word + length;
        for (size_t more; look_up(finder, hash, after_slash) && (more = next_word(&next));
             next += more)
            hash = hash_word(hash, next, more);
        /* Drivers and tools put words of their own around a UID. */
        for (const char *uuid = word; (uuid = text_find_uuid(uuid, (size_t)(word + length - uuid)));
             uuid += UUID_BYTES)
            look_up(finder, hash_word(HASH_START, uuid, UUID_BYTES), false);
    }
}

static void trace_name(struct finder *finder, uint64_t namespace, const struct mention *name)
{
    uint64_t pair = hash_pair(namespace, name->sign->hash);
    for_each_sign(sign, finder, pair) add_trace(finder, sign, name->field);
}

static void end_speaker(struct finder *finder)
{
    for_each (name, finder->names) {
        const char *own = finder->speaker[SPEAKER_NAMESPACE];
        trace_name(finder, hash_word(HASH_START, own, strlen(own)), name);
        for_each (namespace, finder->namespaces)
            if (name->reaches)
                trace_name(finder, namespace->sign->hash, name);
    }
    pool_clear(&finder->speaker_pool);
    finder->names.items = finder->namespaces.items = NULL;
    finder->names.count = finder->namespaces.count = 0;
    finder->speaker_number++;
}

static void search_spool(struct finder *finder, FILE *spool)
{
    scoped_text *text = NULL;
    size_t capacity = 0;
    while (getdelim(&text, &capacity, '\0', spool) > 0) {
        if (*text == SPEAKER) {
            end_speaker(finder);
            for (size_t i = 0; i < SPEAKER_PARTS && getdelim(&text, &capacity, '\0', spool) > 0;
                 i++)
                finder->speaker[i] = pool_copy(&finder->speaker_pool, text);
            continue;
        }
        size_t shared = (unsigned char)text[1] - 1U;
        finder->saying = (enum saying)text[0];
        snprintf(finder->field + shared, sizeof finder->field - shared, "%s", text + 2);
        if (getdelim(&text, &capacity, '\0', spool) > 0)
            search_text(finder, text);
    }
    end_speaker(finder);
}

int traces_find(struct db *db, FILE *spool, struct error *err)
{
    if (spool_rewind(spool, err) < 0)
        return -1;
    struct finder finder = {.db = db};
    finder.filter = pool_alloc(&finder.pool, FILTER_BYTES);
    db_run(db, sql_trace_gather_sought);
    for_each_row (row, db, sql_trace_sought)
        add_sought(&finder, row);
    bool searches = finder.signs.count > 0;
    if (searches) {
        order_signs(&finder);
        search_spool(&finder, spool);
    }
    pool_clear(&finder.pool);
    /* A getdelim that cannot allocate need not set the error flag. */
    return !searches || feof(spool)
               ? 0
               : error_set(err, "reading a temporary file: %s", strerror(errno));
}
