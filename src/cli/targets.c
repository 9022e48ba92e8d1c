/* The targets of `clean`: words, lines of a file, or rows of a CSV report. */
#include "cli.h"

#include <errno.h>

enum { TARGET_LIMIT = 100000 };

struct reading {
    struct pool *pool;
    struct texts namespaces; /* of -n */
    struct targets *targets;
};

/* The type whose prefix `*word` has; that is then taken off. */
static const struct action_type *take_prefix(const char **word)
{
    for (const struct action_type *const *type = action_types; *type; type++) {
        for (const char *const *prefix = (*type)->targets; *prefix; prefix++) {
            if (text_starts_with(*word, *prefix)) {
                *word += strlen(*prefix);
                return *type;
            }
        }
    }
    return NULL;
}

static const struct action_type *type_for_claims(void)
{
    return take_prefix(&(const char *){"pvc/"});
}

static int add_target(const struct reading *reading, const struct action_type *type,
                      struct object_meta object, struct error *err)
{
    bool namespaced = !type->kind->cluster_scoped;
    if (namespaced && !object.namespace && reading->namespaces.count != 1)
        return error_set(err,
                         "\"%.100s\" has no namespace: named targets need exactly one -n "
                         "NAMESPACE, or in a file NAMESPACE/NAME",
                         object.name);
    object.namespace = namespaced
                           ? text_or(object.namespace,
                                     reading->namespaces.count ? reading->namespaces.items[0] : "")
                           : NULL;
    if (namespaced && !scope_is_namespace_name(object.namespace))
        return error_set(err, "\"%.100s\" cannot be a namespace", object.namespace);
    if (!options_is_object_name(object.name))
        return error_set(err, "\"%.100s\" cannot be the name of a %s", object.name,
                         type->kind->name);
    if (namespaced && reading->namespaces.count > 0 &&
        !texts_have(reading->namespaces, object.namespace))
        return error_set(err, "%s/%s is outside the namespaces of -n", object.namespace,
                         object.name);
    if (reading->targets->count == TARGET_LIMIT)
        return error_set(err, "more than the limit of 100,000 targets");
    *list_add(reading->pool, *reading->targets) = (struct target){type, .object = object};
    return 0;
}

/* NAMESPACE/NAME or NAMESPACE/KIND/NAME; with one -n also NAME or KIND/NAME; and pv/NAME. */
static int add_line(const struct reading *reading, const char *line, struct error *err)
{
    const char *rest = line;
    const struct action_type *type = take_prefix(&rest);
    if (type && !strchr(rest, '/') &&
        (type->kind->cluster_scoped || reading->namespaces.count == 1))
        return add_target(reading, type, (struct object_meta){.name = rest}, err);
    const char *slash = strchr(line, '/');
    rest = slash ? slash + 1 : line;
    type = take_prefix(&rest);
    const char *namespace =
        slash ? pool_format(reading->pool, "%.*s", (int)(slash - line), line) : NULL;
    return add_target(reading, type ? type : type_for_claims(),
                      (struct object_meta){namespace, rest, NULL}, err);
}

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && strchr(" \t", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Cuts one row off `*text`, in place, without its empty last cells. NULL after an open quote. */
static struct texts take_row(struct pool *pool, char **text, char separator)
{
    struct texts cells = {0};
    size_t filled = 0;
    char *at = *text;
    for (char last = separator; last == separator;) {
        char *cell = at;
        char *end = at;
        bool quoted = false;
        for (; *at && (quoted || (*at != separator && *at != '\r' && *at != '\n')); at++) {
            if (*at == '"' && (!quoted || at[1] != '"'))
                quoted = !quoted;
            else
                *end++ = *(at += *at == '"');
        }
        if (quoted) {
            *text = NULL;
            return cells;
        }
        last = *at;
        at += (last != '\0') + (last == '\r' && at[1] == '\n');
        *end = '\0';
        *list_add(pool, cells) = cell = trim(cell);
        filled = *cell ? cells.count : filled;
    }
    *text = at;
    cells.count = filled;
    return cells;
}

/* The place of each column that matters, counted from 1; 0 for none. */
struct columns {
    size_t namespace, name, uid, state;
};

static int read_header(struct texts cells, struct columns *columns, struct error *err)
{
    static const char *const titles[] = {"namespace", "name", "uid", "state"};
    size_t *places[] = {&columns->namespace, &columns->name, &columns->uid, &columns->state};
    for (size_t i = 0; i < cells.count; i++) {
        for (size_t which = 0; which < COUNT_OF(titles); which++) {
            if (strcasecmp(cells.items[i], titles[which]) != 0)
                continue;
            if (*places[which])
                return error_set(err, "there are two columns called %s", cells.items[i]);
            *places[which] = i + 1;
        }
    }
    return columns->name ? 0
                         : error_set(err, "expected one NAMESPACE/NAME, or a header row with the "
                                          "columns namespace and name");
}

static const char *cell_at(struct texts cells, size_t place)
{
    return place > 0 && place <= cells.count ? text_or(cells.items[place - 1], NULL) : NULL;
}

static int add_row(const struct reading *reading, struct texts cells, struct columns *columns,
                   struct error *err)
{
    if (!columns->name && cells.count > 1)
        return read_header(cells, columns, err);
    if (!columns->name)
        return add_line(reading, cells.items[0], err);
    struct object_meta claim = {cell_at(cells, columns->namespace), cell_at(cells, columns->name),
                                cell_at(cells, columns->uid)};
    if (!claim.name || (columns->namespace && !claim.namespace))
        return error_set(err, "the row has no %s", claim.name ? "namespace" : "name");
    if (add_target(reading, type_for_claims(), claim, err) < 0)
        return -1;
    int state = word_index(claim_state_names, cell_at(cells, columns->state));
    if (state >= 0 && state != CLAIM_ORPHAN && state != CLAIM_LEFTOVER)
        reading->targets->items[reading->targets->count - 1].listed_as = claim_state_names[state];
    return 0;
}

/* Outside a table, blanks what follows a #, and the line by which Excel names its separator. */
static void blank_remark(char *line)
{
    size_t length = strcspn(line, "\r\n");
    size_t kept = strncasecmp(line, "sep=", strlen("sep=")) == 0 ? 0 : strcspn(line, "#\r\n");
    bool is_title = kept == 0 && strchr(",;\t", line[1]) && length > 1;
    if (!is_title && (kept == 0 || strchr(" \t", line[kept - 1])))
        memset(line + kept, ' ', length - kept);
}

static int read_rows(const struct reading *reading, char *text, struct error *err)
{
    struct columns columns = {0};
    char separator = '\0';
    for (size_t number = 1; *text; number++) {
        if (!columns.name) {
            blank_remark(text);
            /* No name has one of these, and no title of a column. */
            const char *first = text + strspn(text, " \t");
            separator = first[strcspn(first, ",;\t\r\n")];
        }
        scoped_pool pool = {0};
        struct texts cells =
            take_row(&pool, &text, (char)(separator && strchr(";\t", separator) ? separator : ','));
        if (!text)
            return error_set(
                err, "line %zu: a quote is not closed, so the file seems to be cut short", number);
        if (cells.count > 0 && add_row(reading, cells, &columns, err) < 0)
            return error_wrap(err, "line %zu", number);
    }
    return 0;
}

static int read_file(const struct reading *reading, const char *path, struct error *err)
{
    bool is_stdin = text_equal(path, "-");
    scoped_file *file = is_stdin ? NULL : fopen(path, "re");
    if (!is_stdin && !file)
        return error_set(err, "%s", strerror(errno));
    char *text = (char *)pool_take(reading->pool, file_read_text(is_stdin ? stdin : file, err));
    size_t before = reading->targets->count;
    if (text && *text == '{')
        return error_set(err, "it is JSON; a saved plan goes with --plan");
    if (!text || read_rows(reading, text, err) < 0)
        return -1;
    /* With no target at all, the run would be an unattended one. */
    return reading->targets->count > before
               ? 0
               : error_set(err, "it lists no PVC, so there is nothing to clean");
}

/* Neighbours in one namespace can share a second look. Of two alike, one with a uid comes first. */
static int by_place(const void *left, const void *right)
{
    const struct target *a = left;
    const struct target *b = right;
    int order = strcmp(text_or(a->object.namespace, ""), text_or(b->object.namespace, ""));
    order = order ? order : strcmp(a->type->name, b->type->name);
    order = order ? order : strcmp(a->object.name, b->object.name);
    return order ? order : strcmp(text_or(b->object.uid, ""), text_or(a->object.uid, ""));
}

static void drop_repeats(struct targets *targets)
{
    if (targets->count == 0)
        return;
    qsort(targets->items, targets->count, sizeof *targets->items, by_place);
    size_t kept = 1;
    for (size_t i = 1; i < targets->count; i++) {
        struct target like = targets->items[i];
        like.object.uid = text_or(like.object.uid, targets->items[kept - 1].object.uid);
        if (by_place(&like, &targets->items[kept - 1]) != 0)
            targets->items[kept++] = targets->items[i];
    }
    targets->count = kept;
}

int targets_read(const struct invocation *call, struct targets *targets, struct error *err)
{
    const struct options *options = call->options;
    struct reading reading = {call->pool, options->namespaces, targets};
    for (int i = 1; i < options->word_count; i++) {
        const char *name = options->words[i];
        const struct action_type *type = take_prefix(&name);
        if (!type || !options_is_object_name(name))
            return error_set(err,
                             "\"%s\" is no target; write -n NAMESPACE with pvc/NAME, sts/NAME, "
                             "deploy/NAME or pod/NAME; or pv/NAME",
                             options->words[i]);
        if (add_target(&reading, type, (struct object_meta){.name = name}, err) < 0)
            return -1;
    }
    for_each (path, options->files)
        if (read_file(&reading, *path, err) < 0)
            return error_wrap(err, "file %s", text_equal(*path, "-") ? "on standard input" : *path);
    drop_repeats(targets);
    return 0;
}
