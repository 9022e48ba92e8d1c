/* For `why`: what keeps one object from running, and the objects on the way there. */
#include "symptom.h"

enum { CHAIN_LIMIT = 10 };

/* For whatever no other rule reports, such as a rollout or a single pod. */
static const struct rule rule_not_running = {.id = "not-running", .severity = SEVERITY_WARNING};

static const struct pod_facts *as_pod(const struct object *object)
{
    return kind_is(&object->kind, &kind_pod)
               ? FROM_JSON(pod_facts, object->pool, object->stored_facts)
               : NULL;
}

static bool is_unwell(const struct object *object)
{
    const struct pod_facts *pod = as_pod(object);
    return pod && !pod_is_well(pod, object->evaluation->now) &&
           !text_equal(pod->phase, "Succeeded");
}

/* The pod of that name if there is one, else the first that is not well; NULL if all are. */
static const struct object *unwell_pod(struct objects objects, const char *name)
{
    const struct object *first = NULL;
    for_each (object, objects)
        if (is_unwell(object) &&
            (name ? text_equal(object->meta.name, name)
                  : !first || (first->facts.deleted.known && !object->facts.deleted.known)))
            first = object;
    return first;
}

static struct symptom claim_symptom(const struct object *claim)
{
    struct symptom symptom = {.owner = claim};
    const struct claim_facts *facts = FROM_JSON(claim_facts, claim->pool, claim->stored_facts);
    if (facts->lost) {
        symptom.cause = CAUSE_STORAGE;
        describe(&symptom, "it is Lost: its PersistentVolume %s is gone, or bound to another PVC",
                 text_or(facts->volume, ""));
    }
    if (!facts->pending)
        return symptom;
    struct events events = {0};
    events_add(&events, claim, &kind_claim, claim->meta);
    symptom.cause = CAUSE_STORAGE;
    describe(&symptom, "it has no volume: %s",
             events.count
                 ? events.items[0].message
                 : "no Event says why. A storage class with WaitForFirstConsumer gives it one "
                   "when a pod that uses it has a node");
    return symptom;
}

static void describe_failure(struct symptom *symptom, const struct object *pod)
{
    const char *failure = as_pod(pod)->failure;
    describe(symptom, "pod %s has failed, and does not start again%s%s", pod->meta.name,
             failure ? ": " : "", text_or(failure, ""));
    if (text_starts_with(failure, "Evicted")) {
        symptom->cause = CAUSE_INSUFFICIENT_RESOURCES;
        symptom->remedy = "Its node evicted it. Request what it really uses, or free that resource "
                          "on the node; a controller makes a new pod, so this one can be deleted";
    } else if (text_starts_with(failure, "OOMKilled")) {
        symptom->cause = CAUSE_INSUFFICIENT_RESOURCES;
        symptom->remedy = "Raise the container's memory limit, or make it use less memory";
    }
}

static bool has_ended(const struct object *object)
{
    return row_flag(OBJECT_ROW(object, sql_why_rest), "finished");
}

/* A Job that has failed is at rest too, but there is something to say of it. */
static bool is_at_rest(const struct object *object)
{
    return object->facts.stopped || (OBJECT_ROW(object, sql_why_rest)->found &&
                                     !OBJECT_ROW(object, sql_why_failed_pod)->found);
}

/* Of an object that has no pod, and should have. */
static void describe_absence(struct symptom *symptom, struct objects objects, struct events events)
{
    const struct object *asked = symptom->owner;
    const struct row *failed = OBJECT_ROW(asked, sql_why_failed_pod);
    symptom_of_refusal(symptom, &(struct demand){0}, events);
    if (symptom->text) {
        describe(symptom, "its pods are refused: %s", symptom->text);
    } else if (failed->found) {
        struct object pod = object_of(asked->evaluation, failed);
        describe_failure(symptom, &pod);
    } else if (kind_is(&asked->kind, &kind_train_job) && objects.count == 1) {
        describe(symptom, "no JobSet was created for it, so the Trainer controller has not acted");
        symptom->remedy = "Check that the Trainer controller runs, and read its log";
    } else {
        describe(
            symptom,
            "it has no pod, and neither a quota nor an Event says why; see its controller's log");
    }
}

static struct symptom any_symptom(const struct object *asked, struct objects objects)
{
    struct symptom symptom = {.owner = asked};
    const struct object *pod = unwell_pod(objects, NULL);
    const char *unused = NULL;
    if (kind_is(&asked->kind, &kind_claim))
        return claim_symptom(asked);
    if (pod && text_equal(as_pod(pod)->phase, "Failed"))
        describe_failure(&symptom, pod);
    else if (pod)
        symptom_of_pod(&symptom, pod->meta, as_pod(pod),
                       OBJECT_ROWS(pod, sql_deployments_pod_claims));
    for_each (object, objects)
        if (!symptom.text && kind_is(&object->kind, &kind_deployment))
            symptom = deployment_symptom(object, &unused);
    long long pods = 0;
    int64_t wanted = 0;
    int64_t most_wanted = 0;
    struct events events = {0};
    for_each (object, objects) {
        pods += as_pod(object) != NULL;
        most_wanted = time_later(most_wanted, events_add_refusals(&events, object));
        if (kind_is(&object->kind, &kind_stateful_set) || kind_is(&object->kind, &kind_deployment))
            wanted += FROM_JSON(set_facts, object->pool, object->stored_facts)->replicas;
    }
    wanted = time_later(wanted, most_wanted);
    if (symptom.text ||
        (pods == 0 && !has_ended(asked) && symptom_of_queue(&symptom, NULL, asked->meta.uid)))
        return symptom;
    if (pods == 0 && !is_at_rest(asked) &&
        (wanted > 0 || !kind_built_in(asked->kind.name) || kind_is(&asked->kind, &kind_job)))
        describe_absence(&symptom, objects, events);
    if (pods == 0 || pods >= wanted)
        return symptom;
    symptom_of_refusal(&symptom, &(struct demand){0}, events);
    describe(&symptom, "it has %lld of %lld pods, and %s", pods, (long long)wanted,
             text_or(symptom.text, "neither a quota nor an Event says why"));
    return symptom;
}

/* It explains every other symptom, so it takes their place. */
static void report_quarantine(struct evaluation *evaluation, const struct row *row,
                              const struct kind *kind, struct object_meta asked)
{
    struct pool *pool = row->pool;
    const struct volume_facts *facts = FROM_COLUMN(volume_facts, row, "facts");
    const struct quarantine_facts *quarantine = &facts->quarantine;
    const char *request = row_text(row, "request");
    scoped_text *claim = text_shell_word(
        pool_format(pool, "%s/%s", asked.namespace, text_or(request, quarantine->claim.name)));
    scoped_text *volume = text_shell_word(row_text(row, "name"));
    const char *next = !row_flag(row, "same_namespace")
                           ? "The namespace was made again, so only an administrator can restore it"
                       : request || row_flag(row, "awaited")
                           ? "It is asked for, so it is not purged, and the next stranded clean "
                             "--apply restores it"
                           : "Once a pod asks for it, the next stranded clean --apply restores it";
    int64_t date = time_later(quarantine_promised_date(quarantine), quarantine->until);
    db_run(evaluation->db, sql_why_forget);
    evaluation->rule = &rule_not_running;
    finding_add(
        evaluation,
        (struct finding){
            kind, asked, .cause = CAUSE_STORAGE, .since = quarantine->at,
            .details = pool_json(pool, json_pack("{ssss}", "volume", row_text(row, "name"), "claim",
                                                 quarantine->claim.name)),
            .message = pool_format(pool, "PVC %s was deleted on %.10s, and its data is %s %s%s%s",
                                   quarantine->claim.name, time_format(quarantine->at).text,
                                   facts->is_content ? "archived, in VolumeSnapshotContent"
                                                     : "in quarantine, on PersistentVolume",
                                   row_text(row, "name"), date ? ", until at least " : "",
                                   date ? time_format(date).text : ""),
            .advice = pool_format(pool, "%s. To do that now: stranded restore %s --volume %s", next,
                                  claim, volume)});
}

static const char *state_of(const struct object *object, const struct row *row)
{
    const struct pod_facts *pod = as_pod(object);
    if (pod)
        return pool_format(object->pool, "%s%s",
                           pod->object.deleted.known ? "Terminating"
                                                     : text_or(pod->phase, "Pending"),
                           !pod->scheduled                      ? ", with no node"
                           : !text_equal(pod->phase, "Running") ? ""
                           : is_unwell(object)                  ? ", not Ready"
                                                                : " and Ready");
    if (kind_is(&object->kind, &kind_claim)) {
        const struct claim_facts *claim =
            FROM_JSON(claim_facts, object->pool, object->stored_facts);
        return pool_format(object->pool, "%s; %s",
                           claim->pending ? "Pending"
                           : claim->lost  ? "Lost"
                                          : "Bound",
                           text_or(row_text(row, "verdict"), ""));
    }
    long long ready = 0;
    struct objects parts = object_list(object, sql_diagnosis_parts);
    for_each (part, parts)
        ready += as_pod(part) && !is_unwell(part);
    if (text_equal(object->kind.group, "apps") && !kind_is(&object->kind, &kind_daemon_set))
        return pool_format(
            object->pool, "%lld of %lld pods Ready", ready,
            (long long)FROM_JSON(set_facts, object->pool, object->stored_facts)->replicas);
    return pool_format(object->pool, "%s%lld pod%s Ready", object->facts.stopped ? "stopped; " : "",
                       ready, text_plural(ready));
}

/* Adds the object's controllers up to the one that was asked about, and then the object. */
static void add_links(const struct object *asked, const char *kind, const char *name, int depth)
{
    const struct evaluation *evaluation = asked->evaluation;
    const struct row *row = db_row(asked->pool, evaluation->db, sql_why_object, ARG(kind, kind),
                                   ARG(namespace, asked->meta.namespace), ARG(name, name));
    if (!row->found || depth == CHAIN_LIMIT)
        return;
    struct object object = object_of(evaluation, row);
    if (!text_equal(object.meta.uid, asked->meta.uid) && !kind_is(&object.kind, &kind_claim))
        add_links(asked, row_text(row, "controller_kind"), row_text(row, "controller"), depth + 1);
    db_run(evaluation->db, sql_why_link, ARG(kind, kind), ARG(name, name),
           ARG(state, state_of(&object, row)));
}

static void add_chain(const struct object *asked, struct objects objects)
{
    const struct row *finding = db_row(asked->pool, asked->evaluation->db, sql_why_finding);
    const struct object *end = asked;
    for_each (object, objects)
        if (text_equal(object->kind.name, row_text(finding, "kind")) &&
            text_equal(object->meta.name, row_text(finding, "name")))
            end = object;
    const struct object *pod =
        finding->found ? unwell_pod(end == asked ? objects : object_list(end, sql_diagnosis_parts),
                                    row_text(finding, "pod"))
                       : NULL;
    end = pod ? pod : end;
    add_links(asked, end->kind.id, end->meta.name, 0);
    struct rows claims = pod ? OBJECT_ROWS(pod, sql_deployments_pod_claims) : (struct rows){0};
    for_each (claim, claims)
        if (FROM_COLUMN(claim_facts, claim, "facts")->pending)
            add_links(asked, kind_claim.id, row_text(claim, "name"), 0);
}

void why_trace(struct evaluation *evaluation)
{
    scoped_pool pool = {0};
    struct db *db = evaluation->db;
    struct argument name = ARGS(object_meta, &evaluation->asked);
    db_run(db, sql_why_adopt, name);
    const char *word = evaluation->asked_kinds.items[0];
    struct argument kind =
        ARG(kind,
            text_or(row_text(db_row(&pool, db, sql_why_kind_called, name, ARG(word, word)), "kind"),
                    word));
    for (size_t i = evaluation->asked_kinds.count; i-- > 0;)
        if (db_row(&pool, db, sql_why_object, ARG(kind, evaluation->asked_kinds.items[i]), name)
                ->found)
            kind = ARG(kind, evaluation->asked_kinds.items[i]);
    db_run(db, sql_why_prepare, kind, name);
    const struct row *row = db_row(&pool, db, sql_why_object, kind, name);
    struct object asked = object_of(evaluation, row);
    struct objects objects =
        row->found ? object_list(&asked, sql_diagnosis_parts) : (struct objects){0};
    if (row->found)
        *list_add(&pool, objects) = asked;
    scoped_json *names = json_array();
    for_each (object, objects)
        json_array_append_new(names, json_sprintf("%s/%s", object->kind.name, object->meta.name));
    db_run(db, sql_why_narrow, kind, name, ARG(objects, names));

    const struct row *quarantined =
        db_row(&pool, db, sql_why_quarantined, kind, name, ARG(objects, names));
    if (quarantined->found)
        report_quarantine(evaluation, quarantined, row->found ? &asked.kind : &kind_claim,
                          row->found
                              ? asked.meta
                              : FROM_COLUMN(volume_facts, quarantined, "facts")->quarantine.claim);

    struct symptom symptom = row->found && !db_row(&pool, db, sql_why_finding)->found
                                 ? any_symptom(&asked, objects)
                                 : (struct symptom){0};
    if (symptom.text) {
        struct finding finding = symptom_finding(&symptom, pool_json(&pool, json_object()));
        finding.message = symptom.text;
        finding.advice = symptom_advice(&symptom, ".");
        finding.wait_seconds = 0;
        evaluation->rule = &rule_not_running;
        finding_add(evaluation, finding);
    }
    if (row->found)
        add_chain(&asked, objects);
    if (quarantined->found && !row_text(quarantined, "request"))
        db_run(db, sql_why_link, ARG(kind, kind_claim.id),
               ARG(name, row_text(quarantined, "claim")),
               ARG(state, FROM_COLUMN(volume_facts, quarantined, "facts")->is_content
                              ? "deleted; its data is archived"
                              : "deleted; its data is in quarantine"));
    bool runs = row->found && kind_is(&asked.kind, &kind_claim);
    for_each (object, objects)
        runs |= as_pod(object) != NULL;
    db_run(db, sql_why_conclude, kind, name, ARG(runs, runs));
}
