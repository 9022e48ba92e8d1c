#include "source.h"

#include "discovery.h"
#include "facts.h"
#include "field.h"
#include "pager.h"
#include "scope.h"
#include "text.h"

/* A server that has stopped answering would otherwise cost a timeout for every kind. */
enum { SILENT_LIST_LIMIT = 3 };

struct cluster {
    struct source source;
    const struct connection *connection;
    int silent_lists;
};

struct listing {
    struct cluster *cluster;
    struct intake *intake;
    const struct kind *kind;
    struct endpoint endpoint;
    bool outside_only; /* what is in the scope was taken from an earlier list */
    long status;
    struct error failure;
};

static int listing_item(void *context, json_t *item, struct error *err)
{
    struct listing *listing = context;
    if (listing->outside_only &&
        scope_covers(listing->intake->scope, field_text(item, "metadata.namespace")))
        return 0;
    return intake_object(listing->intake, listing->kind, item, err);
}

static void listing_discard(void *context)
{
    intake_discard_list(((struct listing *)context)->intake);
}

static int read_list(struct listing *listing, const char *namespace, const char *selector)
{
    struct cluster *cluster = listing->cluster;
    if (cluster->silent_lists >= SILENT_LIST_LIMIT)
        return error_set(&listing->failure, "not tried, because the server has stopped answering");
    scoped_text *path =
        text_format("%s%s%s/%s", listing->endpoint.prefix, *namespace ? "/namespaces/" : "",
                    namespace, listing->endpoint.resource);
    struct pager pager = {.path = path,
                          .selector = selector,
                          .kind = listing->kind->name,
                          .unread = facts_unread(listing->kind),
                          .item = listing_item,
                          .discard = listing_discard,
                          .context = listing};
    intake_begin_list(listing->intake);
    int outcome = pager_read(cluster->connection->http, &pager, &listing->failure);
    intake_end_list(listing->intake);
    listing->status = pager.status;
    cluster->silent_lists = pager.status ? 0 : cluster->silent_lists + 1;
    return outcome;
}

/* A tenant who may not list namespaces can usually still read their own. */
static int read_own_namespace(struct listing *listing, const char *namespace)
{
    scoped_text *path = text_format("/api/v1/namespaces/%s", namespace);
    scoped_json *object = http_get_json(listing->cluster->connection->http, path, NULL,
                                        &listing->status, &listing->failure);
    if (!object)
        return -1;
    if (!field_is(object, "kind", "Namespace") || !field_is(object, "metadata.name", namespace))
        return error_set(&listing->failure, "the answer is not that Namespace");
    return listing_item(listing, object, &listing->failure);
}

static bool is_kind(const struct listing *listing, const char *id)
{
    return text_equal(listing->kind->id, id);
}

static int read_kind_in(struct listing *listing, const char *namespace)
{
    /* Field selectors have no "or". */
    static const char *const wanted_events[] = {"type=Warning", "reason=TriggeredScaleUp",
                                                "reason=Nominated"};
    if (is_kind(listing, "Namespace") && *namespace)
        return read_own_namespace(listing, namespace);
    if (!is_kind(listing, "Event"))
        return read_list(listing, namespace, NULL);
    for (size_t i = 0; i < COUNT_OF(wanted_events); i++)
        if (read_list(listing, namespace, wanted_events[i]) < 0)
            return -1;
    return 0;
}

static void record_failure(const struct listing *listing, const char *namespace)
{
    const struct kind *kind = listing->kind;
    bool in_one = *namespace && !text_equal(namespace, OTHER_NAMESPACES);
    const char *verb = in_one && is_kind(listing, "Namespace") ? "get" : "list";
    scoped_text *message = text_format("cannot %s %s%s%s%s%s: ", verb, listing->endpoint.resource,
                                       *kind->group ? "." : "", kind->group,
                                       in_one       ? " in namespace "
                                       : *namespace ? " in other namespaces"
                                                    : "",
                                       in_one ? namespace : "");
    if (listing->status == 403)
        text_append(&message, "",
                    "HTTP 403 Forbidden; add to a %s: {apiGroups: [\"%s\"], resources: [\"%s\"], "
                    "verbs: [\"%s\"]}",
                    in_one ? "Role" : "ClusterRole", kind->group, listing->endpoint.resource, verb);
    else
        text_append(&message, "", "%s", listing->failure.message);
    intake_cover(listing->intake, kind, namespace,
                 listing->status == 403 ? COVERAGE_REFUSED : COVERAGE_FAILED, message);
}

static void read_named_namespaces(struct listing *listing)
{
    for_each_item (name, field(listing->intake->scope, "named")) {
        const char *namespace = json_string_value(name);
        if (read_kind_in(listing, namespace) == 0)
            intake_cover(listing->intake, listing->kind, namespace, COVERAGE_LISTED, NULL);
        else
            record_failure(listing, namespace);
    }
}

static void read_served_kind(struct listing *listing)
{
    const struct kind *kind = listing->kind;
    bool can_narrow = scope_is_named(listing->intake->scope) &&
                      (listing->endpoint.namespaced || is_kind(listing, "Namespace"));
    bool wanted_everywhere = kind->reaches || kind->shared || !listing->endpoint.namespaced;
    if (can_narrow && !wanted_everywhere) {
        read_named_namespaces(listing);
    } else if (read_kind_in(listing, "") == 0) {
        intake_cover(listing->intake, kind, "", COVERAGE_LISTED, NULL);
    } else if (can_narrow && listing->status == 403) {
        if (listing->endpoint.namespaced)
            record_failure(listing, OTHER_NAMESPACES);
        read_named_namespaces(listing);
    } else {
        record_failure(listing, "");
    }
}

static void read_kind(struct cluster *cluster, struct intake *intake, const struct kind *kind)
{
    struct listing listing = {.cluster = cluster, .intake = intake, .kind = kind};
    enum presence presence =
        discovery_locate(cluster->connection->http, cluster->connection->groups, kind,
                         &listing.endpoint, &listing.failure);
    if (presence == PRESENCE_SERVED) {
        read_served_kind(&listing);
    } else if (presence == PRESENCE_ABSENT && !kind->must_resolve) {
        intake_cover(intake, kind, "", COVERAGE_ABSENT, NULL);
    } else {
        scoped_text *message = text_format(
            "cannot list %s: %s", kind->id,
            presence == PRESENCE_UNKNOWN
                ? listing.failure.message
                : "the server has no such kind; check its group and kind under platforms in the "
                  "configuration");
        intake_cover(intake, kind, "", COVERAGE_FAILED, message);
    }
}

/* A claim of any namespace can ask for a volume by its name. */
static void read_outside_claims(struct cluster *cluster, struct intake *intake)
{
    struct listing listing = {.cluster = cluster,
                              .intake = intake,
                              .kind = catalogue_find_id(intake->catalogue, "PersistentVolumeClaim"),
                              .outside_only = true};
    if (!intake->needs_outside_claims || !scope_is_named(intake->scope) || listing.kind->reaches ||
        listing.kind->shared)
        return;
    discovery_locate(cluster->connection->http, cluster->connection->groups, listing.kind,
                     &listing.endpoint, &listing.failure);
    if (read_list(&listing, "", NULL) == 0)
        intake_cover(intake, listing.kind, OTHER_NAMESPACES, COVERAGE_LISTED, NULL);
    else
        record_failure(&listing, OTHER_NAMESPACES);
}

static int cluster_read(struct source *source, struct intake *intake, struct error *err)
{
    for (size_t i = 0; i < intake->catalogue->count && db_check(intake->db, err) == 0; i++) {
        const struct kind *kind = &intake->catalogue->kinds[i];
        if (!intake->holders_only || kind->holds || kind->lends || kind->must_resolve)
            read_kind((struct cluster *)source, intake, kind);
    }
    if (db_check(intake->db, err) == 0)
        read_outside_claims((struct cluster *)source, intake);
    return db_check(intake->db, err) < 0 ? error_wrap(err, "the temporary database") : 0;
}

static void cluster_close(struct source *source)
{
    free(source);
}

struct source *source_open_cluster(const struct connection *connection)
{
    struct cluster *cluster = allocated(malloc(sizeof *cluster));
    *cluster = (struct cluster){
        .connection = connection,
        .source = {.origin = connection->origin, .read = cluster_read, .close = cluster_close}};
    return &cluster->source;
}
