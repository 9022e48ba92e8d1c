/* Dumps as a source. What they cover is known only once all are read. */
#include "source.h"

struct dumps {
    struct source source;
    struct texts paths;
    struct sink *sink;
    json_t *lost; /* why each of these kinds of the catalogue could not be read */
};

static int take_object(void *context, const struct kind *kind, json_t *object, struct error *err)
{
    struct dumps *dumps = context;
    struct origin *origin = &dumps->source.origin;
    const char *uid = field_string(object, "metadata.uid");
    if (kind_is(kind, &kind_namespace) && field_is(object, "metadata.name", "kube-system") &&
        *uid) {
        if (origin->uid && !text_equal(origin->uid, uid))
            return error_set(err, "a second kube-system: the dumps come from different clusters");
        origin->uid = origin->uid ? origin->uid : text_format("%s", uid);
    }
    return dumps->sink->take(dumps->sink, kind, object, err);
}

static void skip_file(void *context, const char *path)
{
    struct sink *sink = ((struct dumps *)context)->sink;
    sink->skip_file(sink, path);
}

/* A collector's redaction can break one file, which says nothing against the others. */
static void lose_kind(void *context, const char *resource, const char *problem)
{
    struct dumps *dumps = context;
    const struct catalogue *catalogue = dumps->sink->catalogue;
    const char *dot =
        strchr(resource, '.'); /* with none, the collector could not even list the CRDs */
    for (const struct kind *kind = catalogue->kinds; kind < catalogue->kinds + catalogue->count;
         kind++)
        if (dot ? text_equal(kind->group, dot + 1) &&
                      strncasecmp(resource, kind->name, strlen(kind->name) - 1) == 0
                : !kind->version)
            set_text(dumps->lost, kind->id, problem);
    dumps->sink->cover_search(
        dumps->sink, &(struct search_coverage){resource, "", problem, .may_name_claim = true});
}

static void lose_list(void *context, const struct kind *kind, const char *namespace,
                      const char *problem)
{
    struct sink *sink = ((struct dumps *)context)->sink;
    if (!*namespace)
        set_text(((struct dumps *)context)->lost, kind->id, problem);
    else if (scope_covers(sink->scope, namespace))
        sink->cover(sink, kind, namespace, COVERAGE_FAILED, problem);
}

static void record_coverage(const struct dumps *dumps, const struct dump_reader *reader,
                            const struct kind *kind)
{
    struct sink *sink = dumps->sink;
    const json_t *lost = json_object_get(dumps->lost, kind->id);
    const json_t *cut_file = json_object_get(reader->cut_short, kind->id);
    bool seen = json_object_get(reader->kinds_seen, kind->id);
    scoped_text *problem = NULL;
    if (lost)
        problem = text_format("%s", json_string_value(lost));
    else if (cut_file)
        problem = text_format("%s holds only one page of %s, for it has a continue token",
                              json_string_value(cut_file), text_or(kind->resource, kind->id));
    else if (!seen && kind_is(kind, &kind_pod) && !sink->pods_optional)
        problem = text_format("%s", "the dump holds no pods, so it cannot show that a PVC is "
                                    "unused; add the output of kubectl get pods -A -o json");
    enum coverage_status status = seen ? COVERAGE_LISTED : COVERAGE_NOT_IN_DUMP;
    sink->cover(sink, kind, "", problem ? COVERAGE_FAILED : status, problem);
}

static int dumps_read(struct source *source, struct sink *sink, struct error *err)
{
    struct dumps *dumps = (struct dumps *)source;
    dumps->sink = sink;
    scoped_json *kinds_seen = json_object();
    scoped_json *cut_short = json_object();
    scoped_json *lost = dumps->lost = json_object();
    struct dump_reader reader = {.lose_kind = lose_kind,
                                 .lose_list = lose_list,
                                 .catalogue = sink->catalogue,
                                 .noun = "dump",
                                 .default_namespace = "default",
                                 .object = take_object,
                                 .skip_file = skip_file,
                                 .context = dumps,
                                 .searches = true,
                                 .kinds_seen = kinds_seen,
                                 .cut_short = cut_short};
    if (dump_read(&reader, dumps->paths, err) < 0)
        return -1;
    for (size_t i = 0; i < sink->catalogue->count; i++)
        if (!sink->catalogue->kinds[i].on_demand)
            record_coverage(dumps, &reader, &sink->catalogue->kinds[i]);
    sink->cover_nodes(sink,
                      json_object_get(kinds_seen, kind_node.id) &&
                          json_object_get(kinds_seen, kind_pod.id) &&
                          json_object_size(cut_short) == 0,
                      NULL);
    return 0;
}

static void dumps_close(struct source *source)
{
    free((char *)source->origin.uid);
    free(source);
}

struct source *source_open_dumps(struct texts paths)
{
    struct dumps *dumps = allocated(malloc(sizeof *dumps));
    *dumps = (struct dumps){.paths = paths,
                            .source = {.origin = {.source = SOURCE_DUMP, .cluster = "dump"},
                                       .read = dumps_read,
                                       .close = dumps_close}};
    return &dumps->source;
}
