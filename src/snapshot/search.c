/* Searches a custom object for references to claims. */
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
    const char *namespace; /* its own; NULL for none */
    const char *elsewhere; /* the namespace that the nearest part of its spec gives */
    bool reaches;          /* it may refer to a claim there */
    json_t *known;         /* the names that its entry has settled */
    json_t *names;         /* found so far, after their namespaces */
    json_t *parameters;    /* that stand in for the name of a claim */
    bool in_status; /* there, inventories and messages mention claims that they do not hold */
    bool finds_mounts;
    bool finished_backup; /* it needs its source no more */
    const char *unreadable;
};

static void append_trail(char **path, const struct trail *trail)
{
    if (trail->parent)
        append_trail(path, trail->parent);
    if (trail->key)
        text_append(path, ".", "%.*s", SHOWN_KEY_BYTES, facts_shown_key(trail->key));
    else
        text_append(path, "", "[%zu]", trail->index);
}

static void found_in(struct search *search, const char *namespace, const char *name,
                     const struct trail *trail)
{
    scoped_text *key = text_format("%s/%s", namespace, name);
    if (json_object_get(search->names, key))
        return;
    if (json_object_size(search->names) >= FOUND_NAME_LIMIT) {
        search->unreadable = "it may name more than 10,000 PVCs";
        return;
    }
    set_flag(search->names, key, true);
    const struct scanned *scanned = search->scanned;
    scoped_text *path = NULL;
    append_trail(&path, trail);
    scoped_text *shown = text_printable(path, SHOWN_PATH_BYTES);
    db_run(scanned->db, sql_snapshot_found_reference, ARG(claim_namespace, namespace),
           ARG(claim, name), ARG(field, shown),
           ARG(rank, *namespace && !strchr(name, '*') ? RANK_FOUND : RANK_TRACE),
           ARG(kind, scanned->kind->id), ARGS(object_meta, &scanned->meta));
}

static void found(struct search *search, const char *name, const struct trail *trail)
{
    if (text_is_empty(name) || name[strspn(name, NAME_BYTES)] || strlen(name) > NAME_LIMIT_BYTES ||
        json_object_get(search->known, name))
        return;
    if (search->namespace)
        found_in(search, search->namespace, name, trail);
    /* A cluster-scoped object that gives no namespace may mean any. */
    if (search->reaches && !search->in_status &&
        (search->elsewhere || search->scanned->kind->cluster_scoped))
        found_in(search, text_or(search->elsewhere, ""), name, trail);
}

/* A name such as data-{{user}} or data-$(params.user) may be any that fits. */
static void found_template(struct search *search, const char *text, const struct trail *trail)
{
    scoped_text *glob = NULL;
    size_t literal = 0;
    while (text_starts_with(text, "{{") || text_starts_with(text, "$") ||
           strspn(text, NAME_BYTES)) {
        size_t length = strspn(text, NAME_BYTES);
        text_append(&glob, "", "%.*s", length ? (int)length : 1, length ? text : "*");
        literal += length;
        text += length ? length : strcspn(text, "})");
        text += length ? 0 : strspn(text, "})");
    }
    if (glob && !*text && strchr(glob, '*') && literal > 1 && search->namespace)
        found_in(search, search->namespace, glob, trail);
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
        /* As in {{workflow.parameters.disk}} and $(params.disk). */
        if (is_value && wanted && strstr(word, "param") && strchr(word, '.'))
            set_flag(search->parameters, strrchr(word, '.') + 1, true);
        if (scheme_length(word, rest))
            name_starts = rest + scheme_length(word, rest);
        else if (*rest == '/' && (wanted || at == name_starts) &&
                 text_equal(word, search->namespace))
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

static const char *namespace_given_by(const json_t *object)
{
    static const char *const keys[] = {"claimNamespace", "pvcNamespace", "namespace"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (scope_is_namespace_name(field_string(object, keys[i])))
            return field_text(object, keys[i]);
    return NULL;
}

static void search_members(struct search *search, json_t *object, const struct trail *trail,
                           bool expected)
{
    const char *above = search->elsewhere;
    search->elsewhere = text_or(namespace_given_by(object), above);
    if (!search->in_status && field_is(object, "kind", kind_claim.name))
        found(search, text_or(field_text(object, "name"), field_text(object, "metadata.name")),
              trail);
    /* As in the environment of a container, and the parameters of a pipeline. */
    const char *name = field_string(object, "name");
    bool is_parameter = speaks_of_claims(name) || json_object_get(search->parameters, name);
    if (strlen(field_string(object, "claimName")) <= SHOWN_PATH_BYTES)
        found_template(search, field_string(object, "claimName"),
                       &(struct trail){trail, "claimName", 0});
    if (search->finds_mounts && field(object, "containers"))
        mounts_record(
            search->scanned, object,
            (struct mounter){pool_format(search->scanned->pool, "%s %s",
                                         search->scanned->kind->name, search->scanned->meta.name),
                             .rank = RANK_FOUND});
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
    search->elsewhere = above;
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

enum record_of_past object_tells_of_past(const struct scanned *scanned)
{
    const char *kind = scanned->kind->name;
    enum record_of_past past = strstr(kind, "Restore") || strstr(kind, "Download") ? PAST_RESTORE
                               : strstr(kind, "Backup") || strstr(kind, "Upload")  ? PAST_BACKUP
                                                                                   : PAST_NONE;
    return past && object_has_finished(scanned->object) ? past : PAST_NONE;
}

static void search_parts(struct search *search)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (search->scanned->object, key, value) {
        search->in_status = !text_equal(key, "spec") && !text_equal(key, "template");
        search->finds_mounts = !search->in_status && search->reaches;
        if (!text_equal(key, "metadata") && !text_equal(key, "kind"))
            search_value(search, value, &(struct trail){.key = key}, speaks_of_claims(key));
    }
}

void search_object(const struct scanned *scanned, json_t *known)
{
    const struct catalogue *catalogue = scanned->catalogue;
    enum record_of_past past = object_tells_of_past(scanned);
    if (past && strstr(scanned->kind->name, "Restore"))
        return;
    if (!known)
        search_index_object(scanned);
    struct search search = {
        .scanned = scanned,
        .namespace = text_or(field_text(scanned->object, "metadata.namespace"), NULL),
        .reaches = !past && !glob_matches_any(catalogue->inventories, scanned->kind->id) &&
                   !glob_matches_any(catalogue->snapshots, scanned->kind->id),
        .known = known ? known : pool_json(scanned->pool, json_object()),
        .names = pool_json(scanned->pool, json_object()),
        .parameters = pool_json(scanned->pool, json_object()),
        .finished_backup = past == PAST_BACKUP};
    /* What a claim owns exists for its sake, and goes with it. */
    for_each_item (owner, field(scanned->object, "metadata.ownerReferences"))
        set_flag(search.known, field_string(owner, "name"),
                 field_is(owner, "kind", kind_claim.name));
    search_parts(&search);
    if (json_object_size(search.parameters) > 0)
        search_parts(&search);
    if (search.unreadable) {
        scoped_text *why = text_format("%s %s cannot be understood (%s)", scanned->kind->name,
                                       scanned->meta.name, search.unreadable);
        db_run(scanned->db, sql_snapshot_unreadable_object, ARG(why, why),
               ARG(kind, scanned->kind->id), ARGS(object_meta, &scanned->meta));
    }
}
