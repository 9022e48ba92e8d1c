#include "source.h"

#include "dump.h"
#include "field.h"
#include "text.h"

struct dumps {
    struct source source;
    json_t *paths;
    struct intake *intake;
};

static int take_object(void *context, const struct kind *kind, json_t *object, struct error *err)
{
    struct dumps *dumps = context;
    json_t *origin = dumps->source.origin;
    const char *uid = field_string(object, "metadata.uid");
    if (text_equal(kind->id, "Namespace") && field_is(object, "metadata.name", "kube-system") &&
        *uid) {
        if (field(origin, "uid") && !field_is(origin, "uid", uid))
            return error_set(err, "a second kube-system: the dumps come from different clusters");
        set_text(origin, "uid", uid);
    }
    return intake_object(dumps->intake, kind, object, err);
}

static void record_coverage(struct intake *intake, const struct dump_reader *reader,
                            const struct kind *kind)
{
    const json_t *cut_file = json_object_get(reader->cut_short, kind->id);
    bool seen = json_object_get(reader->kinds_seen, kind->id);
    if (!cut_file && seen)
        cut_file = json_object_get(reader->cut_short, "");
    scoped_text *problem = NULL;
    if (cut_file)
        problem = text_format("%s holds only one page of %s, for it has a continue token",
                              json_string_value(cut_file), text_or(kind->resource, kind->id));
    else if (!seen && text_equal(kind->id, "Pod") && !intake->for_check)
        problem = text_format("%s", "the dump holds no pods, so it cannot show that a claim is "
                                    "unused; add the output of kubectl get pods -A -o json");
    intake_cover(intake, kind, "",
                 problem ? COVERAGE_FAILED
                 : seen  ? COVERAGE_LISTED
                         : COVERAGE_NOT_IN_DUMP,
                 problem);
}

static int dumps_read(struct source *source, struct intake *intake, struct error *err)
{
    struct dumps *dumps = (struct dumps *)source;
    dumps->intake = intake;
    scoped_json *kinds_seen = json_object();
    scoped_json *cut_short = json_object();
    struct dump_reader reader = {.catalogue = intake->catalogue,
                                 .noun = "dump",
                                 .default_namespace = "default",
                                 .object = take_object,
                                 .context = dumps,
                                 .kinds_seen = kinds_seen,
                                 .cut_short = cut_short};
    if (dump_read(&reader, dumps->paths, err) < 0)
        return -1;
    for (size_t i = 0; i < intake->catalogue->count; i++)
        record_coverage(intake, &reader, &intake->catalogue->kinds[i]);
    return 0;
}

static void dumps_close(struct source *source)
{
    json_decref(source->origin);
    free(source);
}

struct source *source_open_dumps(json_t *paths)
{
    struct dumps *dumps = allocated(malloc(sizeof *dumps));
    *dumps = (struct dumps){
        .paths = paths,
        .source = {.origin = json_pack("{ssss}", "source", "dump", "cluster", "dump"),
                   .read = dumps_read,
                   .close = dumps_close}};
    return &dumps->source;
}
