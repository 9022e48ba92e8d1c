/* The targets of `clean`: words, lines of a file, or rows of a CSV report. */
#include "cli.h"

#include <errno.h>
#include <sys/stat.h>

enum { TARGET_LIMIT = 100000 };

struct reading {
    struct pool *pool;
    struct texts namespaces; /* of -n */
    struct targets *targets;
    bool overrides; /* a row stands for naming its claim */
    bool takes_volumes;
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

static int add_listed(void *context, const struct listed *entry, struct error *err)
{
    const struct reading *reading = context;
    /* Of those with no claim, only a Released volume is for `clean` to take. */
    if (entry->kind && (!text_equal(entry->kind, kind_volume.name) || !reading->takes_volumes)) {
        log_message("line %zu is left out: %.253s is a %.40s", entry->line, entry->claim.name,
                    entry->kind);
        return 0;
    }
    const struct action_type *type =
        entry->kind ? take_prefix(&(const char *){"pv/"}) : type_for_claims();
    if ((entry->word ? add_line(reading, entry->word, err)
                     : add_target(reading, type, entry->claim, err)) < 0)
        return -1;
    struct review *review = &reading->targets->items[reading->targets->count - 1].review;
    *review = entry->review;
    review->yields &= !reading->overrides;
    return 0;
}

static int64_t saved_at(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_mtime : 0;
}

static int read_file(struct reading *reading, const char *path, struct error *err)
{
    bool is_stdin = text_equal(path, "-");
    scoped_file *file = is_stdin ? NULL : fopen(path, "re");
    if (!is_stdin && !file)
        return error_set(err, "%s", strerror(errno));
    char *text = (char *)pool_take(reading->pool, file_read_text(is_stdin ? stdin : file, err));
    size_t before = reading->targets->count;
    if (text && *text == '{')
        return error_set(err, "it is JSON; a saved plan goes with --plan");
    if (!text || list_read(text, saved_at(is_stdin ? stdin : file), add_listed, reading, err) < 0)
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

/* Of two rows for one claim, the one that keeps it counts. */
void targets_drop_repeats(struct targets *targets)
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
        else if (like.review.listed_as)
            targets->items[kept - 1].review = like.review;
    }
    targets->count = kept;
}

int targets_read_files(const struct invocation *call, struct targets *targets, struct error *err)
{
    const struct options *options = call->options;
    struct reading reading = {call->pool, options->namespaces, targets,
                              options->given & FLAG_OVERRIDE, call->command->run == command_clean};
    for_each (path, options->files)
        if (read_file(&reading, *path, err) < 0)
            return error_wrap(err, "file %s", text_equal(*path, "-") ? "on standard input" : *path);
    targets_drop_repeats(targets);
    return 0;
}

int targets_read(const struct invocation *call, struct targets *targets, struct error *err)
{
    const struct options *options = call->options;
    struct reading reading = {call->pool, options->namespaces, targets,
                              options->given & FLAG_OVERRIDE, call->command->run == command_clean};
    for (int i = 1; i < options->word_count; i++) {
        const char *name = options->words[i];
        const struct action_type *type = take_prefix(&name);
        if (!type || !options_is_object_name(name))
            return error_set(err,
                             "\"%s\" is no target; write -n NAMESPACE with pvc/NAME, sts/NAME, "
                             "deploy/NAME, pod/NAME or volumesnapshot/NAME; or pv/NAME",
                             options->words[i]);
        if (add_target(&reading, type, (struct object_meta){.name = name}, err) < 0)
            return -1;
    }
    return targets_read_files(call, targets, err);
}
