/* For `check`: what each object of the file would create, and whether that would be admitted. */
#include "rule.h"

const struct rule rule_would_be_refused = {.id = "would-be-refused", .severity = SEVERITY_WARNING};
const struct rule rule_admission_unknown = {.id = "admission-unknown", .severity = SEVERITY_INFO};

struct proposal {
    struct object object;
    bool existing, has_spec;
    const struct object_spec *old; /* of the object that it replaces, or NULL */
    struct objects parts;
    struct demand demand;
    struct demand beforehand; /* pods that end before the others start, so need only fit alone */
    struct optional replicas;
    const char *problem; /* a refusal that is not admission's */
    const char *unreadable;
};

static int64_t replicas_of(const struct proposal *proposal)
{
    const struct object_spec *spec = &proposal->object.spec;
    int64_t pods = count_pods(proposal->parts);
    if (kind_is(&proposal->object.kind, &kind_daemon_set) && pods > 0)
        return pods;
    /* A manifest leaves the count out where an autoscaler sets it. */
    return spec->uncounted && proposal->old ? proposal->old->replicas : spec->replicas;
}

static void demand_workload(struct proposal *proposal)
{
    const struct object *object = &proposal->object;
    int64_t replicas = replicas_of(proposal);
    proposal->replicas = KNOWN(replicas);
    demand_replicas(&proposal->demand, object, replicas, 0);
    if (kind_is(&object->kind, &kind_deployment) && !proposal->existing)
        demand_add(&proposal->demand, .quota_key = "count/replicasets.apps", .count = 1);
}

static void demand_claim(struct proposal *proposal)
{
    const struct claim_spec *existing = proposal->old ? &proposal->old->claim : NULL;
    demand_add_growth(&proposal->demand, proposal->object.spec.claim, existing);
}

static void demand_pod(struct proposal *proposal)
{
    demand_add_pods(&proposal->demand, &proposal->object.spec.pod, 1);
}

static void demand_workspace(struct proposal *proposal)
{
    workspace_demand(&proposal->object, proposal->parts, true, &proposal->demand);
}

/* The trainer's container is the one called node; resourcesPerNode replaces its resources. */
static void override_trainer(struct pod_spec *pod, const struct pod_spec *node)
{
    if (node->unreadable) {
        *pod = *node;
        return;
    }
    for_each (container, pod->containers)
        if (node->containers.count > 0 && text_equal(container->name, "node"))
            container->resources = node->containers.items[0].resources;
}

/* A TrainJob overrides its runtime. Any other object is its own runtime. */
static void demand_jobs(struct proposal *proposal, const struct object_spec *runtime)
{
    const struct object_spec *own = &proposal->object.spec;
    struct optional nodes = own->nodes.known ? own->nodes : runtime->nodes;
    for_each (job, runtime->jobs) {
        if (job->trainer)
            override_trainer(&job->pod, &own->node);
        int64_t pods = job->trainer && nodes.known ? nodes.value : job->replicas;
        demand_add_pods(job->ends_first ? &proposal->beforehand : &proposal->demand, &job->pod,
                        pods * job->copies);
    }
    for_each (template, runtime->templates)
        demand_add(&proposal->demand, .claim = template, .count = !proposal->existing);
}

static void demand_own_jobs(struct proposal *proposal)
{
    demand_jobs(proposal, &proposal->object.spec);
}

static void demand_train_job(struct proposal *proposal)
{
    static const struct pod_spec unlisted = {.unreadable = "its runtime could not be listed"};
    const struct object *job = &proposal->object;
    const struct row *runtime = OBJECT_ROW(job, sql_diagnosis_used);
    if (row_flag(runtime, "found"))
        demand_jobs(proposal, FROM_COLUMN(object_spec, runtime, "spec"));
    else if (row_flag(runtime, "unread"))
        demand_add_pods(&proposal->demand, &unlisted, 1);
    else
        proposal->problem = pool_format(job->pool, "its runtime, \"%s\", does not exist",
                                        text_or(job->spec.runtime, ""));
}

static const struct proposer {
    const struct kind *kind; /* the last row takes the rest */
    const struct rule *rule; /* that reports a refusal */
    void (*demand)(struct proposal *proposal);
    enum {
        REPLACES_PODS,
        RUNS_ONCE, /* applying it again makes nothing new */
        TEMPLATE,  /* is tried, but takes nothing itself */
    } nature;
} proposers[] = {
    {&kind_notebook, &rule_blocked_workspace, demand_workspace, REPLACES_PODS},
    {&kind_kubeflow_workspace, &rule_blocked_workspace, demand_workspace, REPLACES_PODS},
    {&kind_jupyter_workspace, &rule_blocked_workspace, demand_workspace, REPLACES_PODS},
    {&kind_stateful_set, &rule_stuck_scale_out, demand_workload, REPLACES_PODS},
    {&kind_train_job, &rule_would_be_refused, demand_train_job, REPLACES_PODS},
    {&kind_job_set, &rule_would_be_refused, demand_own_jobs, REPLACES_PODS},
    {&kind_training_runtime, &rule_would_be_refused, demand_own_jobs, TEMPLATE},
    {&kind_claim, &rule_would_be_refused, demand_claim, REPLACES_PODS},
    {&kind_pod, &rule_would_be_refused, demand_pod, RUNS_ONCE},
    {&kind_job, &rule_would_be_refused, demand_workload, RUNS_ONCE},
    {NULL, &rule_would_be_refused, demand_workload, REPLACES_PODS},
};

/* A container that a webhook added will be added again, so replacing the pod does not free it. */
static void drop_injected(struct pod_spec *pod, const struct pod_spec *template)
{
    size_t kept = 0;
    for_each (container, pod->containers) {
        bool written = false;
        for_each (own, template->containers)
            written = written || text_equal(own->name, container->name);
        if (written)
            pod->containers.items[kept++] = *container;
    }
    pod->containers.count = kept;
}

/* The pods that it has now are charged already, and go when they are replaced. */
static void give_back_pods(struct proposal *proposal)
{
    const struct object_spec *old = proposal->old && proposal->old->has_pod ? proposal->old : NULL;
    for_each (part, proposal->parts)
        if (!old && part->spec.has_pod && !kind_is(&part->kind, &kind_pod))
            old = &part->spec;
    for_each (part, proposal->parts) {
        if (!kind_is(&part->kind, &kind_pod))
            continue;
        if (old)
            drop_injected(&part->spec.pod, &old->pod);
        demand_add_pods(&proposal->demand, &part->spec.pod, -1);
    }
}

static void build_demand(struct proposal *proposal, const struct proposer *proposer)
{
    const struct object *object = &proposal->object;
    if (proposer->nature == RUNS_ONCE && proposal->existing)
        return;
    const struct kind *kind = catalogue_find_id(object->evaluation->catalogue, object->kind.id);
    if (!proposal->existing && !kind_is(kind, &kind_pod) && !kind_is(kind, &kind_claim))
        demand_add(&proposal->demand,
                   .quota_key = pool_take(object->pool, catalogue_count_key(kind)), .count = 1);
    if (!object->facts.stopped || proposer->demand == demand_workspace)
        proposer->demand(proposal);
    give_back_pods(proposal);
}

static struct admission decide_after(const struct object *object, struct demand earlier,
                                     struct demand demand)
{
    scoped_pool pool = {0};
    struct demand whole = {.pool = &pool};
    for_each (item, earlier)
        demand_append(&whole, *item);
    for_each (item, demand)
        demand_append(&whole, *item);
    return admission_try(object, &whole);
}

static struct admission decide(const struct proposal *proposal, const struct object *object,
                               struct demand earlier)
{
    if (proposal->problem)
        return (struct admission){ADMISSION_REFUSED, CAUSE_UNKNOWN, proposal->problem,
                                  .details = pool_json(object->pool, json_object())};
    if (proposal->unreadable)
        return (struct admission){.message = proposal->unreadable,
                                  .unreadable = true,
                                  .details = pool_json(object->pool, json_object())};
    struct admission admission = decide_after(object, earlier, proposal->demand);
    for_each (item, proposal->beforehand) {
        if (proposal->existing || admission.verdict == ADMISSION_REFUSED)
            break;
        struct admission own = decide_after(object, earlier, (struct demand){NULL, item, 1});
        admission = own.verdict == ADMISSION_REFUSED ? own : admission;
    }
    return admission;
}

static void report(const struct object *object, const struct rule *rule,
                   const struct admission *admission, struct optional replicas)
{
    bool refused = admission->verdict == ADMISSION_REFUSED;
    enum cause cause = refused ? admission->cause : CAUSE_UNKNOWN;
    scoped_text *message =
        text_format("%s: %s", refused ? "it would not run" : "whether it would run is not known",
                    admission_explain(object, admission));
    scoped_text *advice =
        text_format("%s.", !refused ? "Try it with kubectl create --dry-run=server on its pod"
                           : cause == CAUSE_UNKNOWN ? "Fix that before you apply it"
                                                    : causes[cause].remedy);
    if (replicas.known)
        set_int(admission->details, "replicas", replicas.value);
    struct evaluation evaluation = *object->evaluation;
    evaluation.rule = refused ? rule : &rule_admission_unknown;
    struct finding finding = {&object->kind,
                              object->meta,
                              .severity = admission->unreadable ? SEVERITY_WARNING : SEVERITY_NONE,
                              .cause = cause,
                              .message = message,
                              .advice = advice,
                              .details = admission->details};
    finding_add(&evaluation, finding);
}

/* Its pods stay where they are unless their template changes. */
static struct room room_for(const struct proposal *proposal, const struct object *object)
{
    const struct row *row = OBJECT_ROW(object, sql_placement_wish);
    scoped_json *requests = admission_requests(&object->spec.pod);
    scoped_json *before = proposal->old ? admission_requests(&proposal->old->pod) : NULL;
    bool stays = json_equal(requests, before) &&
                 json_equal(row_json(row, "body"), row_json(row, "old_wish"));
    if (!row->found || object->facts.stopped || kind_is(&object->kind, &kind_pod))
        return (struct room){0};
    return room_on_nodes(object, proposal->parts,
                         proposal->replicas.known ? proposal->replicas.value : 1,
                         stays ? SIZING_GROWN : SIZING_REPLACED);
}

/* The largest count that the quotas and the nodes allow. */
static struct room largest_count(const struct proposal *proposal, const struct object *object,
                                 struct demand earlier)
{
    struct demand besides = {.pool = object->pool};
    for_each (item, earlier)
        demand_append(&besides, *item);
    for_each (item, proposal->demand)
        if (item->count < 0 || item->quota_key)
            demand_append(&besides, *item);
    return room_least(room_in_quotas(object, besides, proposal->replicas.value, 0),
                      room_for(proposal, object));
}

/* `earlier` is what the objects before it in the file took, in this namespace. */
static void try_proposal(struct proposal *proposal, struct demand *earlier)
{
    const struct proposer *proposer = proposers;
    while (proposer->kind && !kind_is(&proposal->object.kind, proposer->kind))
        proposer++;
    if (!proposal->has_spec) {
        room_check_driven(&proposal->object);
        return;
    }
    proposal->parts = object_list(&proposal->object, sql_diagnosis_parts);
    build_demand(proposal, proposer);

    /* The demand lasts for the whole file, but the answer need not. */
    scoped_pool pool = {0};
    struct object object = proposal->object;
    object.pool = &pool;
    struct admission admission = decide(proposal, &object, *earlier);
    bool has_count =
        kind_is(&object.kind, &kind_stateful_set) || kind_is(&object.kind, &kind_deployment);
    struct room room = admission.verdict == ADMISSION_ADMITTED ? room_for(proposal, &object)
                       : admission.verdict == ADMISSION_REFUSED && has_count && !proposal->problem
                           ? largest_count(proposal, &object, *earlier)
                           : (struct room){0};
    if (room.text)
        set_int(admission.details, "fits", room.fits.value);
    if (admission.verdict == ADMISSION_ADMITTED || (room.text && object.evaluation->rescaling))
        room_report(&object, NULL, room, proposal->replicas.known ? proposal->replicas.value : 1);
    else
        report(&object, proposer->rule, &admission, proposal->replicas);
    if (proposer->nature == TEMPLATE || admission.verdict == ADMISSION_REFUSED)
        return;
    for_each (item, proposal->demand) {
        item->earlier = true;
        demand_append(earlier, *item);
    }
}

/* The name goes into a label of each pod, which takes 63 characters, perhaps with a hash or a time.
 */
static const char *name_problem(const struct object *object)
{
    bool is_set = kind_is(&object->kind, &kind_stateful_set);
    size_t limit = is_set || kind_is(&object->kind, &kind_cron_job) ? 52
                   : kind_is(&object->kind, &kind_job)              ? 63
                                                                    : SIZE_MAX;
    /* A # follows a generateName. The server keeps 58 characters of that, and adds five. */
    size_t length = strcspn(object->meta.name, "#");
    length = object->meta.name[length] ? (length < 58 ? length : 58) + 5 : length;
    if (length > limit)
        return pool_format(object->pool,
                           "its name has %zu characters; with more than %zu, a label of its pods "
                           "passes the limit of 63 characters",
                           length, limit);
    return is_set && strchr(object->meta.name, '.')
               ? "its name has a dot, which the host names of its pods cannot have"
               : NULL;
}

void proposals_try(const struct evaluation *evaluation)
{
    db_run(evaluation->db, sql_check_prepare);
    scoped_pool pool = {0};
    struct rows rows = db_rows(&pool, evaluation->db, sql_check_proposals);
    struct demand earlier = {.pool = &pool};
    for_each (row, rows) {
        if (row > rows.items &&
            !text_equal(row_text(row - 1, "namespace"), row_text(row, "namespace")))
            earlier = (struct demand){.pool = &pool};
        struct proposal *proposal = pool_alloc(&pool, sizeof *proposal);
        proposal->object = object_of(evaluation, row);
        proposal->existing = row_flag(row, "existing");
        proposal->has_spec = row_text(row, "spec");
        proposal->unreadable = row_text(row, "unreadable");
        proposal->problem = name_problem(&proposal->object);
        proposal->old =
            row_text(row, "old_spec") ? FROM_COLUMN(object_spec, row, "old_spec") : NULL;
        proposal->demand.pool = proposal->beforehand.pool = &pool;
        try_proposal(proposal, &earlier);
    }
}
