/* Reads the output of `clean -o json`, for --plan. */
#include "cli.h"

#include <errno.h>

static int refuse_item(void *context, json_t *item, const json_t *head, struct error *err)
{
    (void)context;
    (void)item;
    (void)head;
    return error_set(err, "it is a list, and not the output of stranded clean -o json");
}

static int keep_document(void *context, json_t *document, struct error *err)
{
    json_t **kept = context;
    if (*kept)
        return error_set(err, "it has more than one document");
    *kept = json_incref(document);
    return 0;
}

static const struct action_type *type_of(const json_t *action)
{
    const struct action_type *const *type = action_types;
    while (*type && !(field_is(action, "action", (*type)->name) &&
                      field_is(action, "kind", (*type)->kind->name)))
        type++;
    return *type;
}

static int add_approval(struct pool *pool, struct saved_plan *plan, json_t *action,
                        struct review review, struct error *err)
{
    struct approval approval = {type_of(action),
                                *FROM_JSON(object_meta, pool, action),
                                field_int(action, "revertTo", 0),
                                field_text(action, "claimUid"),
                                field_text(action, "overrides"),
                                review};
    if (!approval.type || !approval.object.name)
        return error_set(err, "this release knows no action %s on a %s",
                         field_string(action, "action"), field_string(action, "kind"));
    if (text_is_empty(approval.object.uid))
        return error_set(err, "its action on %s has no uid; make the plan again",
                         approval.object.name);
    *list_add(pool, plan->approvals) = approval;
    if (!field_true(action, "named") || !approval.type->plan)
        return 0;
    *list_add(pool, plan->targets) = (struct target){approval.type, .object = approval.object};
    return 0;
}

static int read_plan(struct pool *pool, FILE *file, struct saved_plan *plan, struct error *err)
{
    static const char *const unread[] = {"volumes", "findings", NULL};
    json_t *document = NULL;
    int status = document_read(
        file,
        &(struct document_visitor){refuse_item, keep_document, (void *)&document, .unread = unread},
        err);
    pool_json(pool, document);
    if (status < 0)
        return -1;
    if (!json_is_array(field(document, "actions")) || !field_text(document, "snapshot.source"))
        return error_set(err, "it is %s the output of stranded clean -o json",
                         document ? "not" : "empty, and not");
    if (!field_is(document, "snapshot.source", "cluster"))
        return error_set(
            err, "it was made from a dump, and only a plan made on the cluster can be applied");
    plan->cluster_uid = field_text(document, "snapshot.clusterUid");
    plan->server = field_text(document, "snapshot.server");
    plan->namespaces = texts_from_json(pool, field(document, "snapshot.namespaces"));
    for_each (namespace, plan->namespaces)
        if (!scope_is_namespace_name(*namespace))
            return error_set(err, "\"%s\" cannot be a namespace", *namespace);
    struct review review = {.at = field_time(document, "snapshot.takenAt"),
                            .snapshot = field_int(document, "snapshot.id", 0)};
    for_each_item (action, field(document, "actions"))
        if (field_is(action, "outcome", "planned") &&
            add_approval(pool, plan, action, review, err) < 0)
            return -1;
    scoped_json *seen = json_object();
    size_t kept = 0;
    for_each (target, plan->targets) {
        if (!json_object_get(seen, target->object.uid))
            plan->targets.items[kept++] = *target;
        set_flag(seen, target->object.uid, true);
    }
    plan->targets.count = kept;
    if (plan->approvals.count == 0)
        log_message("the plan file has no planned action, so nothing is changed");
    return 0;
}

int saved_plan_read(const struct invocation *call, struct saved_plan *plan, struct error *err)
{
    const char *path = call->options->plan;
    bool is_stdin = text_equal(path, "-");
    scoped_file *file = is_stdin ? NULL : fopen(path, "re");
    if (!is_stdin && !file)
        return error_set(err, "plan %s: %s", path, strerror(errno));
    return read_plan(call->pool, is_stdin ? stdin : file, plan, err) < 0
               ? error_wrap(err, "plan %s", path)
               : 0;
}

/* One cluster can have several addresses, so these count only where a uid is not known. */
int saved_plan_check_cluster(const struct saved_plan *plan, const struct origin *origin,
                             struct error *err)
{
    if (plan->cluster_uid && origin->uid ? text_equal(plan->cluster_uid, origin->uid)
                                         : text_equal(plan->server, origin->server))
        return 0;
    return error_set(err,
                     "the plan was made for another cluster: %s, where kube-system has the uid %s",
                     text_or(plan->server, "(no server)"), text_or(plan->cluster_uid, "(unknown)"));
}
