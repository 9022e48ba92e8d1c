/* Which claims `retire` is about. */
#include "cli.h"
#include "embedded.h"

#include <errno.h>

static int read_contacts(struct pool *pool, const char *path, struct retirees *retirees,
                         struct error *err)
{
    scoped_file *file = text_equal(path, "-") ? NULL : fopen(path, "re");
    if (!file && !text_equal(path, "-"))
        return error_set(err, "%s", strerror(errno));
    char *rest = (char *)pool_take(pool, file_read_text(file ? file : stdin, err));
    if (!rest)
        return -1;
    size_t before = retirees->selectors.count;
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        if (strstr(line, " #"))
            *strstr(line, " #") = '\0';
        line = list_trim(line, " \t\",;");
        line += strncmp(line, "mailto:", strlen("mailto:")) == 0 ? strlen("mailto:") : 0;
        if ((strpbrk(line, "\t\",;<") || strchr(line, '@') != strrchr(line, '@')) && *line != '#')
            return error_set(err,
                             "\"%.100s\" is not one owner; write one on each line, as a report "
                             "shows the contact",
                             line);
        if (*line && *line != '#')
            *list_add(pool, retirees->selectors) = (struct selector){.contact = line};
    }
    return retirees->selectors.count > before ? 0 : error_set(err, "it lists no owner");
}

static int read_word(const struct invocation *call, const char *word, struct retirees *retirees,
                     struct error *err)
{
    static const char *const short_names[][2] = {{"ns", "namespace"},
                                                 {"pvc", "persistentvolumeclaim"},
                                                 {"deploy", "deployment"},
                                                 {"sts", "statefulset"}};
    struct texts named = call->options->namespaces;
    const char *name = strchr(word, '/');
    if (!name || !options_is_object_name(++name))
        return error_set(err,
                         "\"%s\" is nothing to retire; write ns/NAME, or -n NAMESPACE with "
                         "pvc/NAME or a holder such as notebook/NAME",
                         word);
    const char *kind = pool_format(call->pool, "%.*s", (int)(name - word - 1), word);
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        kind = text_equal(kind, short_names[i][0]) ? short_names[i][1] : kind;
    if (text_equal(kind, "namespace")) {
        if (!scope_is_namespace_name(name) || (named.count > 0 && !texts_have(named, name)))
            return error_set(err, "\"%s\" cannot be a namespace, or is outside those of -n", name);
        *list_add(call->pool, retirees->selectors) = (struct selector){.namespace = name};
        if (named.count == 0 && !(call->options->given & (FLAG_FILENAME | FLAG_CONTACTS)))
            texts_add_once(call->pool, &retirees->namespaces, name);
    } else if (named.count != 1) {
        return error_set(err, "\"%s\" needs exactly one -n NAMESPACE", word);
    } else if (text_equal(kind, "persistentvolumeclaim")) {
        *list_add(call->pool, retirees->claims) =
            (struct target){action_retire, .object = {named.items[0], name, NULL}};
    } else {
        *list_add(call->pool, retirees->selectors) =
            (struct selector){named.items[0], kind, name, NULL};
    }
    return 0;
}

int retirees_read(const struct invocation *call, struct retirees *retirees, struct error *err)
{
    const struct options *options = call->options;
    *retirees = (struct retirees){.namespaces = options->namespaces};
    if (targets_read_files(call, &retirees->claims, err) < 0)
        return -1;
    for_each (target, retirees->claims) {
        if (!kind_is(target->type->kind, &kind_claim))
            return error_set(err, "the file lists %s %s, and only PVCs are retired",
                             target->type->kind->name, target->object.name);
        target->type = action_retire;
        if (strcasecmp(text_or(target->review.listed_as, ""), claim_state_names[CLAIM_HELD]) == 0)
            target->review.listed_as = NULL;
    }
    for (int i = 1; i < options->word_count; i++)
        if (read_word(call, options->words[i], retirees, err) < 0)
            return -1;
    if (options->contacts && read_contacts(call->pool, options->contacts, retirees, err) < 0)
        return error_wrap(err, "contacts %s", options->contacts);
    return retirees->claims.count + retirees->selectors.count > 0
               ? 0
               : error_set(err, "retire needs pvc/NAME, a holder such as notebook/NAME, ns/NAME, "
                                "-f or --contacts");
}

/* Deleting a namespace, or its Profile, would take its data with no quarantine. */
static const char *when_safe(struct pool *pool, const struct result *result,
                             const struct plan *plan, const char *namespace)
{
    int64_t last = 0;
    long long staying = 0;
    for_each (action, plan->actions) {
        if (!text_equal(action->object.namespace, namespace))
            continue;
        const struct result_claim *volume =
            result_find_claim(pool, result, namespace, action->object.name);
        int64_t date = action->held_by ? volume->claim.memory.retirement.date : action->due_at;
        staying += !date;
        last = time_later(last, date);
    }
    if (staying || !result->snapshot.complete)
        return pool_format(pool,
                           "do not delete namespace %s or its Profile: not all of its PVCs are "
                           "retired, and their data would go with no quarantine",
                           namespace);
    const char *snapshot = row_text(
        db_row(pool, result->db, sql_target_doomed_snapshot, ARG(namespace, namespace)), "name");
    if (snapshot)
        return pool_format(pool,
                           "do not delete namespace %s or its Profile yet: its VolumeSnapshots, "
                           "such as %s, would go with no quarantine; name them to clean first",
                           namespace, snapshot);
    return last ? pool_format(pool,
                              "namespace %s can safely be deleted after %s, once clean --apply has "
                              "deleted its PVCs and kubectl get pvc shows none",
                              namespace, time_format(last).text)
                : pool_format(pool, "namespace %s has no PVC, so deleting it loses no volume",
                              namespace);
}

struct plan retirees_plan(const struct invocation *call, const struct retirees *retirees,
                          struct result *result)
{
    struct pool *pool = call->pool;
    struct targets targets = retirees->claims;
    struct texts missing = {0};
    struct texts *notes = &result->snapshot.coverage.notes;
    for_each (selector, retirees->selectors) {
        struct rows claims =
            db_rows(pool, result->db, sql_target_claims_of, ARG(namespace, selector->namespace),
                    ARG(kind, selector->kind), ARG(name, selector->name),
                    ARG(contact, policy_contact(pool, call->policy, selector->contact)));
        for_each (row, claims)
            *list_add(pool, targets) =
                (struct target){action_retire,
                                {row_text(row, "namespace"), row_text(row, "name"), NULL},
                                .review.yields = true};
        if (claims.count == 0 && selector->contact)
            *list_add(&result->pool, *notes) =
                pool_format(pool, "no PVC has the contact %s", selector->contact);
        else if (selector->kind && claims.count == 0)
            *list_add(pool, missing) = pool_format(pool, "no %s %s/%s holds a PVC", selector->kind,
                                                   selector->namespace, selector->name);
        else if (!selector->kind && !selector->contact &&
                 !db_row(pool, result->db, sql_target_scanned_namespace,
                         ARG(namespace, selector->namespace))
                      ->found)
            *list_add(pool, missing) =
                pool_format(pool, "namespace %s does not exist, or this run leaves it out",
                            selector->namespace);
    }
    targets_drop_repeats(&targets);
    for_each (target, targets)
        target->review.notice = call->options->notice;
    /* With no target at all, the plan would be that of an unattended run. */
    struct plan plan = targets.count ? plan_make(result, call->catalogue, action_types, targets)
                                     : (struct plan){.snapshot = result->snapshot.id};
    for_each (sentence, missing)
        *list_add(&plan.pool, plan.missing) = *sentence;
    for_each (selector, retirees->selectors)
        if (!selector->kind && !selector->contact && plan.missing.count == 0)
            *list_add(&result->pool, *notes) = when_safe(pool, result, &plan, selector->namespace);
    return plan;
}
