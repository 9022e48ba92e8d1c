/* Lists each kind from the API server, as widely as the scope needs and the RBAC allows. */
#include "source.h"

const char *const coverage_status_names[] = {"failed",  "listed", "absent", "not-in-dump",
                                             "skipped", "failed", NULL};

/* A server that has stopped answering would otherwise cost a timeout for every kind. */
enum { SILENT_LIST_LIMIT = 3 };

struct cluster {
    struct source source;
    const struct connection *connection;
    struct list_queue *queue; /* during a read */
    int silent_lists;
    bool has_outside_pods;
};

/* Field selectors have no "or". */
static const char *const wanted_events[] = {"type=Warning", "reason=TriggeredScaleUp",
                                            "reason=Nominated", "reason=SuccessfulAttachVolume"};

struct listing {
    struct cluster *cluster;
    struct sink *sink;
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
        scope_covers(listing->sink->scope, field_text(item, "metadata.namespace")))
        return 0;
    return listing->sink->take(listing->sink, listing->kind, item, err);
}

static void listing_discard(void *context)
{
    struct listing *listing = context;
    listing->sink->list(listing->sink, LIST_DISCARD);
}

static void cover(const struct listing *listing, const char *namespace, enum coverage_status status,
                  const char *problem)
{
    listing->sink->cover(listing->sink, listing->kind, namespace, status, problem);
}

static struct pager pager_of(struct pool *pool, struct listing *listing, const char *namespace,
                             const char *selector)
{
    const struct kind *kind = listing->kind;
    struct pager pager = {
        .path =
            pool_format(pool, "%s%s%s/%s", listing->endpoint.prefix,
                        *namespace ? "/namespaces/" : "", namespace, listing->endpoint.resource),
        .selector = selector,
        .kind = kind->name,
        /* A holder that is made in mid-scan must not be missed while its claim is seen. */
        .leads = kind_is(kind, &kind_claim) && !listing->outside_only,
        .impatient_group = kind->searched ? kind->group : NULL,
        .item = listing_item,
        .discard = listing_discard,
        .context = listing};
    listing->sink->abridge(kind, &pager);
    return pager;
}

static bool has_gone_silent(const struct cluster *cluster)
{
    return cluster->silent_lists >= SILENT_LIST_LIMIT;
}

static int read_list(struct listing *listing, const char *namespace, const char *selector)
{
    struct cluster *cluster = listing->cluster;
    if (has_gone_silent(cluster))
        return error_set(&listing->failure, "not tried, because the server has stopped answering");
    scoped_pool pool = {0};
    struct pager pager = pager_of(&pool, listing, namespace, selector);
    listing->sink->list(listing->sink, LIST_BEGIN);
    int outcome = list_queue_read(cluster->queue, &pager, &listing->failure);
    listing->sink->list(listing->sink, LIST_END);
    listing->status = pager.status;
    if (!listing->kind->searched)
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

static int read_kind_in(struct listing *listing, const char *namespace)
{
    if (kind_is(listing->kind, &kind_namespace) && *namespace)
        return read_own_namespace(listing, namespace);
    if (!kind_is(listing->kind, &kind_event))
        return read_list(listing, namespace, NULL);
    for (size_t i = 0; i < COUNT_OF(wanted_events); i++)
        if (read_list(listing, namespace, wanted_events[i]) < 0)
            return -1;
    return 0;
}

static char *rule_for(const struct listing *listing, const char *verb)
{
    return text_format("{apiGroups: [\"%s\"], resources: [\"%s\"], verbs: [\"%s\"]}",
                       listing->kind->group, listing->endpoint.resource, verb);
}

/* Of the list that has just failed. */
static struct search_coverage search_failure(struct pool *pool, const struct listing *listing,
                                             const char *namespace)
{
    bool denied = listing->status == 403;
    return (struct search_coverage){
        .kind = listing->kind->id,
        .namespace = namespace,
        .error = denied ? "HTTP 403 Forbidden" : pool_copy(pool, listing->failure.message),
        .rule = denied ? pool_take(pool, rule_for(listing, "list")) : NULL,
        .may_name_claim = true};
}

/* For a list that makes no scan incomplete, but may have shown a volume in use. */
static void record_unseen_use(const struct listing *listing, const char *namespace)
{
    scoped_pool pool = {0};
    struct search_coverage coverage = search_failure(&pool, listing, namespace);
    listing->sink->cover_search(listing->sink, &coverage);
}

static void record_failure(const struct listing *listing, const char *namespace)
{
    const struct kind *kind = listing->kind;
    bool in_one = *namespace && !text_equal(namespace, OTHER_NAMESPACES);
    const char *verb = in_one && kind_is(listing->kind, &kind_namespace) ? "get" : "list";
    scoped_text *message = text_format("cannot %s %s%s%s%s%s: ", verb, listing->endpoint.resource,
                                       *kind->group ? "." : "", kind->group,
                                       in_one       ? " in namespace "
                                       : *namespace ? " in other namespaces"
                                                    : "",
                                       in_one ? namespace : "");
    scoped_text *rule = rule_for(listing, verb);
    if (kind_is(kind, &kind_event))
        record_unseen_use(listing, namespace);
    if (listing->status == 403)
        text_append(&message, "", "HTTP 403 Forbidden; add to a %s: %s",
                    in_one ? "Role" : "ClusterRole", rule);
    else
        text_append(&message, "", "%s", listing->failure.message);
    cover(listing, namespace, listing->status == 403 ? COVERAGE_REFUSED : COVERAGE_FAILED, message);
}

static void read_named_namespaces(struct listing *listing)
{
    for_each (namespace, listing->sink->scope->named) {
        if (read_kind_in(listing, *namespace) == 0)
            cover(listing, *namespace, COVERAGE_LISTED, NULL);
        else
            record_failure(listing, *namespace);
    }
}

static bool can_narrow(const struct listing *listing)
{
    return listing->sink->scope->named.count > 0 &&
           (listing->endpoint.namespaced || kind_is(listing->kind, &kind_namespace));
}

static bool is_narrowed(const struct listing *listing)
{
    const struct kind *kind = listing->kind;
    return can_narrow(listing) && listing->endpoint.namespaced && !kind->reaches && !kind->shared &&
           !(kind->searched && listing->sink->looks_around);
}

static void read_served_kind(struct listing *listing)
{
    if (is_narrowed(listing)) {
        read_named_namespaces(listing);
    } else if (read_kind_in(listing, "") == 0) {
        cover(listing, "", COVERAGE_LISTED, NULL);
    } else if (can_narrow(listing) && listing->status == 403) {
        if (listing->endpoint.namespaced)
            record_failure(listing, OTHER_NAMESPACES);
        read_named_namespaces(listing);
    } else {
        record_failure(listing, "");
    }
}

static enum presence locate(struct listing *listing)
{
    const struct connection *connection = listing->cluster->connection;
    return discovery_locate(connection->http, connection->groups, listing->kind, &listing->endpoint,
                            &listing->failure);
}

static void read_kind(struct listing *listing)
{
    enum presence presence = locate(listing);
    if (presence == PRESENCE_SERVED) {
        read_served_kind(listing);
    } else if (presence == PRESENCE_ABSENT && !listing->kind->must_resolve) {
        cover(listing, "", COVERAGE_ABSENT, NULL);
    } else {
        scoped_text *message = text_format(
            "cannot list %s: %s", listing->kind->id,
            presence == PRESENCE_UNKNOWN
                ? listing->failure.message
                : "the server has no such kind; check its group and kind under platforms in the "
                  "configuration");
        cover(listing, "", COVERAGE_FAILED, message);
    }
}

/* A claim of any namespace can ask for a volume by its name, and a pod can mount its folder. */
static void read_outside(struct cluster *cluster, struct sink *sink, const struct kind *kind)
{
    struct listing listing = {.cluster = cluster, .sink = sink, .kind = kind, .outside_only = true};
    bool of_claims = kind_is(kind, &kind_claim);
    if (!(of_claims || (kind->holds && sink->looks_around)) || kind_is(kind, &kind_autoscaler) ||
        locate(&listing) != PRESENCE_SERVED || !is_narrowed(&listing))
        return;
    bool listed = read_list(&listing, "", NULL) == 0;
    cluster->has_outside_pods |= listed && kind_is(kind, &kind_pod);
    if (of_claims && listed)
        cover(&listing, OTHER_NAMESPACES, COVERAGE_LISTED, NULL);
    else if (of_claims)
        record_failure(&listing, OTHER_NAMESPACES);
    else if (!listed)
        record_unseen_use(&listing, "");
}

/* They only add words to a finding, so a failure is not recorded. */
static void read_volume_events(struct cluster *cluster, struct sink *sink)
{
    struct listing listing = {.cluster = cluster, .sink = sink, .kind = &kind_event};
    if (locate(&listing) == PRESENCE_SERVED && is_narrowed(&listing) &&
        !texts_have(sink->scope->named, VOLUME_EVENTS_NAMESPACE))
        read_list(&listing, VOLUME_EVENTS_NAMESPACE, "reason=VolumeFailedDelete");
}

/* The namespaces in which the kind is listed; "" is the whole cluster. */
static struct texts places_of(const struct listing *listing)
{
    static const char *everywhere[] = {""};
    return is_narrowed(listing) ? listing->sink->scope->named : (struct texts){everywhere, 1};
}

static void read_queue_events(struct cluster *cluster, struct sink *sink)
{
    static const char *const selectors[] = {"type=Normal,reason=NotTriggerScaleUp",
                                            "type=Normal,reason=Unschedulable"};
    struct listing listing = {.cluster = cluster, .sink = sink, .kind = &kind_event};
    struct texts places =
        locate(&listing) == PRESENCE_SERVED ? places_of(&listing) : (struct texts){0};
    for_each (namespace, places)
        for (size_t i = 0; i < COUNT_OF(selectors); i++)
            read_list(&listing, *namespace, selectors[i]);
}

static void read_nodes(struct cluster *cluster, struct sink *sink)
{
    struct listing nodes = {.cluster = cluster, .sink = sink, .kind = &kind_node};
    struct listing pods = {
        .cluster = cluster, .sink = sink, .kind = &kind_pod, .outside_only = true};
    const struct listing *failed = NULL;
    if (locate(&nodes) != PRESENCE_SERVED || read_list(&nodes, "", NULL) < 0)
        failed = &nodes;
    else if (locate(&pods) != PRESENCE_SERVED ||
             (is_narrowed(&pods) && !cluster->has_outside_pods && read_list(&pods, "", NULL) < 0))
        failed = &pods;
    scoped_text *problem =
        !failed
            ? NULL
            : text_format("room on the nodes was not calculated, since %s cannot be listed%s: %s",
                          failed->kind->resource, failed == &pods ? " in all namespaces" : "",
                          failed->status == 403 ? "HTTP 403 Forbidden" : failed->failure.message);
    sink->cover_nodes(sink, !failed, problem);
}

/* Has those lists fetched ahead that will be read if nothing fails. */
static void announce(struct listing *listing)
{
    scoped_pool pool = {0};
    bool is_event = kind_is(listing->kind, &kind_event);
    struct texts places = places_of(listing);
    for_each (namespace, places) {
        for (size_t i = 0; i < (is_event ? COUNT_OF(wanted_events) : 1); i++) {
            struct pager pager =
                pager_of(&pool, listing, *namespace, is_event ? wanted_events[i] : NULL);
            list_queue_add(listing->cluster->queue, &pager);
        }
    }
}

struct search_outcome {
    const struct searchable *of;
    struct search_coverage coverage;
};
NAMED_LIST(search_outcomes, struct search_outcome);

static bool search_in(struct pool *pool, struct listing *listing, const struct searchable *searched,
                      struct texts places, struct search_outcomes *outcomes)
{
    bool whole = true;
    for_each (namespace, places) {
        struct search_coverage coverage = {
            .kind = searched->kind.id, .namespace = *namespace, .error = searched->problem};
        if (!searched->problem && read_list(listing, *namespace, NULL) < 0)
            coverage = search_failure(pool, listing, *namespace);
        *list_add(pool, *outcomes) = (struct search_outcome){searched, coverage};
        whole &= !coverage.error;
    }
    return whole;
}

static void search_kinds(struct cluster *cluster, struct sink *sink, struct searchables all)
{
    scoped_pool pool = {0};
    struct search_outcomes outcomes = {0};
    struct searchables unlisted = {0};
    for_each (each, all) {
        struct listing listing = {cluster, sink, &each->kind, each->endpoint, .status = 0};
        if (search_in(&pool, &listing, each, places_of(&listing), &outcomes))
            continue;
        *list_add(&pool, unlisted) = *each;
        if (listing.status == 403 && can_narrow(&listing) && !is_narrowed(&listing))
            search_in(&pool, &listing, each, sink->scope->named, &outcomes);
    }
    if (!has_gone_silent(cluster))
        schema_fetch(cluster->connection, unlisted);
    for_each (each, outcomes) {
        each->coverage.may_name_claim =
            each->coverage.error && schema_may_name_claim(cluster->connection, each->of);
        sink->cover_search(sink, &each->coverage);
    }
}

/* Definitions matter only beside a history, and snapshots only to a purge. */
static struct searchables kinds_to_search(struct pool *pool, const struct cluster *cluster,
                                          const struct sink *sink)
{
    struct searchables all = discovery_searchable(pool, cluster->connection, sink->catalogue);
    struct searchables wanted = {0};
    for_each (each, all)
        if ((sink->looks_around || !kind_is(&each->kind, &kind_definition)) &&
            !(sink->holders_only && glob_matches_any(sink->catalogue->snapshots, each->kind.id)))
            *list_add(pool, wanted) = *each;
    return wanted;
}

static bool is_wanted(const struct sink *sink, const struct kind *kind)
{
    return kind->must_resolve ||
           (!kind->on_demand && (!sink->holders_only || kind->holds || kind->lends));
}

static int cluster_read(struct source *source, struct sink *sink, struct error *err)
{
    struct cluster *cluster = (struct cluster *)source;
    const struct catalogue *catalogue = sink->catalogue;
    scoped_pool pool = {0};
    struct searchables searched = kinds_to_search(&pool, cluster, sink);
    cluster->queue = list_queue_open(cluster->connection->http);
    for (size_t i = 0; i < catalogue->count; i++) {
        struct listing listing = {.cluster = cluster, .sink = sink, .kind = &catalogue->kinds[i]};
        if (is_wanted(sink, listing.kind) && locate(&listing) == PRESENCE_SERVED)
            announce(&listing);
    }
    for_each (each, searched)
        if (!each->problem)
            announce(&(struct listing){cluster, sink, &each->kind, each->endpoint, .status = 0});

    for (size_t i = 0; i < catalogue->count && sink->check(sink, err) == 0; i++) {
        const struct kind *kind = &catalogue->kinds[i];
        if (is_wanted(sink, kind))
            read_kind(&(struct listing){.cluster = cluster, .sink = sink, .kind = kind});
    }
    if (sink->check(sink, err) == 0)
        search_kinds(cluster, sink, searched);
    for (size_t i = 0;
         i < catalogue->count && sink->wants_outside_claims && sink->check(sink, err) == 0; i++)
        read_outside(cluster, sink, &catalogue->kinds[i]);
    if (sink->wants_volume_events)
        read_volume_events(cluster, sink);
    if (sink->wants_queue_events)
        read_queue_events(cluster, sink);
    if (sink->wants_nodes && sink->check(sink, err) == 0)
        read_nodes(cluster, sink);
    list_queue_close(&cluster->queue);
    return sink->check(sink, err);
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
