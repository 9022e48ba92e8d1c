/* Searches an object of a kind that the catalogue lacks for the names of claims. */
#include "embedded.h"
#include "facts.h"

enum {
    NAME_LIMIT_BYTES = 253,
    FOUND_NAME_LIMIT = 10000,
    SHOWN_KEY_BYTES = 100,
    SHOWN_PATH_BYTES = 300,
    /* In embedded text, so many values after a key that speaks of claims may be a claim's name. */
    VALUES_AFTER_KEY = 6,
};

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789.-"
#define WORD_BYTES NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* The way from the object to a value. An element of a list has no key. */
struct trail {
    const struct trail *parent;
    const char *key;
    size_t index;
};

struct search {
    const struct scanned *scanned;
    json_t *names;        /* found so far */
    bool in_status;       /* there, inventories and messages mention claims that they do not hold */
    bool finished_backup; /* it needs its source no more */
    const char *unreadable;
};

static void append_trail(char **path, const struct trail *trail)
{
    if (trail->parent)
        append_trail(path, trail->parent);
    if (trail->key)
        text_append(path, ".", "%.*s", SHOWN_KEY_BYTES, trail->key);
    else
        text_append(path, "", "[%zu]", trail->index);
}

static void found(struct search *search, const char *name, const struct trail *trail)
{
    if (text_is_empty(name) || name[strspn(name, NAME_BYTES)] || strlen(name) > NAME_LIMIT_BYTES ||
        json_object_get(search->names, name))
        return;
    if (json_object_size(search->names) >= FOUND_NAME_LIMIT) {
        search->unreadable = "it may name more than 10,000 PVCs";
        return;
    }
    set_flag(search->names, name, true);
    const struct scanned *scanned = search->scanned;
    scoped_text *path = NULL;
    append_trail(&path, trail);
    scoped_text *shown = text_printable(path, SHOWN_PATH_BYTES);
    db_run(scanned->db, sql_snapshot_found_reference, ARG(claim, name), ARG(field, shown),
           ARG(kind, scanned->kind->id), ARGS(object_meta, &scanned->meta));
}

/* These say something about a claim, and are not its name. */
static bool is_setting(const char *key)
{
    return strcasestr(key, "class") || strcasestr(key, "namespace") || strcasestr(key, "path");
}

/* As in pvc://NAME and persistentvolumeclaim/NAME; gives the length of what follows the word. */
static size_t scheme_length(const char *word, const char *rest)
{
    if (strcasecmp(word, "pvc") != 0 && !text_starts_with(word, "persistentvolumeclaim"))
        return 0;
    return text_starts_with(rest, "://") ? strlen("://") : *rest == '/';
}

/*
 * Reads a value word by word, so that one reader does for a name, a list of names, flags, and
 * embedded YAML, JSON or TOML. `expected` says that the value is under a key for claims.
 */
static void search_text(struct search *search, const char *text, const struct trail *trail,
                        bool expected)
{
    int values_left = 0;
    bool on_key_line = false;
    bool after_setting = false;
    const char *name_starts = NULL; /* after a scheme, or after NAMESPACE/ */
    for (const char *at = text; *at;) {
        size_t length = strspn(at, WORD_BYTES);
        /* A key that has a value on its own line has no more. */
        if (*at == '\n' && on_key_line && values_left < VALUES_AFTER_KEY)
            values_left = 0;
        on_key_line &= *at != '\n';
        if (length == 0) {
            at++;
            continue;
        }
        scoped_text *word = allocated(strndup(at, length));
        const char *rest = at + length;
        const char *sign = rest + strspn(rest, "\"'\\ ");
        bool is_key = *sign == '=' || *sign == ']' || text_starts_with(word, "--") ||
                      (*sign == ':' && sign[1] != '/');
        bool is_value = !is_key || *sign == ']';
        bool in_path = at > text && at[-1] == '/';
        bool wanted = (expected || values_left > 0) && !after_setting && !in_path;
        if (at == name_starts || (is_value && wanted))
            found(search, word, trail);
        if (scheme_length(word, rest))
            name_starts = rest + scheme_length(word, rest);
        else if (*rest == '/' && (wanted || at == name_starts) &&
                 text_equal(word, search->scanned->meta.namespace))
            name_starts = rest + 1;

        after_setting = is_key && is_setting(word);
        if ((is_key && speaks_of_claims(word)) || text_equal(word, kind_claim.name)) {
            values_left = VALUES_AFTER_KEY;
            on_key_line = true;
        } else if (!is_key && values_left > 0) {
            values_left--;
        }
        at = rest;
    }
}

static void search_value(struct search *search, json_t *value, const struct trail *trail,
                         bool expected);

static void search_members(struct search *search, json_t *object, const struct trail *trail,
                           bool expected)
{
    if (!search->in_status && field_is(object, "kind", kind_claim.name))
        found(search, text_or(field_text(object, "name"), field_text(object, "metadata.name")),
              trail);
    /* As in the environment of a container, and the parameters of a pipeline. */
    bool is_parameter = speaks_of_claims(field_string(object, "name"));
    bool keyed_by_name = expected && text_ends_with(trail->key, "s");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        struct trail next = {trail, key, 0};
        if (search->finished_backup && strncasecmp(key, "source", strlen("source")) == 0)
            continue;
        if (keyed_by_name && speaks_of_claims(trail->key))
            found(search, key, trail);
        bool gives_value = text_equal(key, "value") || text_equal(key, "default");
        search_value(search, value, &next,
                     speaks_of_claims(key) || (expected && !is_setting(key)) ||
                         (is_parameter && gives_value));
    }
}

static void search_value(struct search *search, json_t *value, const struct trail *trail,
                         bool expected)
{
    const char *text = json_string_value(value);
    if (text_equal(text, DOCUMENT_TOO_DEEP))
        search->unreadable = "it is nested too deeply to be searched";
    else if (text && (expected || (search->in_status ? text_starts_with(text, "pvc:") ||
                                                           text_starts_with(text, "pvc/")
                                                     : speaks_of_claims(text))))
        search_text(search, text, trail, expected);
    else if (json_is_object(value))
        search_members(search, value, trail, expected);
    const char *before = "";
    for_each_item (item, value) {
        bool after_flag = *before == '-' && !strchr(before, '=') && speaks_of_claims(before);
        search_value(search, item, &(struct trail){trail, NULL, item_index},
                     expected || after_flag);
        before = text_or(json_string_value(item), "");
    }
}

bool object_has_finished(const json_t *object)
{
    static const char *const ends[] = {"Complete", "Completed", "Succeeded", "Failed"};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (field_is(condition_get(object, ends[i]), "status", "True") ||
            strcasecmp(field_string(object, "status.phase"), ends[i]) == 0 ||
            strcasecmp(field_string(object, "status.state"), ends[i]) == 0)
            return true;
    return field_true(object, "status.finished") || field_true(object, "status.complete");
}

void search_object(const struct scanned *scanned)
{
    bool finished = object_has_finished(scanned->object);
    if (finished && strstr(scanned->kind->name, "Restore"))
        return;
    search_index_object(scanned);
    scoped_json *names = json_object();
    struct search search = {.scanned = scanned,
                            .names = names,
                            .finished_backup = finished && strstr(scanned->kind->name, "Backup")};
    /* What a claim owns exists for its sake, and goes with it. */
    for_each_item (owner, field(scanned->object, "metadata.ownerReferences"))
        set_flag(names, field_string(owner, "name"), field_is(owner, "kind", kind_claim.name));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (scanned->object, key, value) {
        search.in_status = !text_equal(key, "spec");
        if (!text_equal(key, "metadata") && !text_equal(key, "kind"))
            search_value(&search, value, &(struct trail){.key = key}, speaks_of_claims(key));
    }
    if (search.unreadable) {
        scoped_text *why = text_format("%s %s cannot be understood (%s)", scanned->kind->name,
                                       scanned->meta.name, search.unreadable);
        db_run(scanned->db, sql_snapshot_unreadable_object, ARG(why, why),
               ARG(kind, scanned->kind->id), ARGS(object_meta, &scanned->meta));
    }
}
