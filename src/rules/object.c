/* What rules ask about one object: related objects, how to patch it, and what admission says. */
#include "rule.h"

enum { NAMED_ORPHAN_LIMIT = 10 };

LAYOUT(object, {"kind", offsetof(struct object, kind.id), .type = MEMBER_TEXT},
       INLINE(meta, object_meta), PART(spec, object_spec));

struct object object_of(const struct evaluation *evaluation, const struct row *row)
{
    struct object object = {evaluation, row->pool, .stored_facts = row_json(row, "facts")};
    row_record(row, object_layout(), &object);
    record_read(row->pool, object_facts_layout(), &object.facts, object.stored_facts);
    object.kind = kind_parse(row->pool, text_or(object.kind.id, ""));
    return object;
}

struct objects object_list(const struct object *object, const char *sql)
{
    struct rows rows = OBJECT_ROWS(object, sql);
    struct objects objects = {0};
    for_each (row, rows)
        *list_add(object->pool, objects) = object_of(object->evaluation, row);
    return objects;
}

const struct row *object_claim_named(const struct object *object, const char *name)
{
    return db_row(object->pool, object->evaluation->db, sql_diagnosis_claim,
                  ARG(namespace, object->meta.namespace), ARG(name, name));
}

char *suggest_patch(const char *kind, struct object_meta object, const char *option,
                    const json_t *patch)
{
    scoped_text *command = suggest_kubectl("patch", kind, object);
    scoped_text *text = allocated(json_dumps(patch, JSON_COMPACT));
    scoped_text *word = text_shell_word(text);
    return text_format("%s %s -p %s", command, option, word);
}

const struct constraints *admission_constraints(const struct object *object)
{
    return FROM_ROW(constraints, OBJECT_ROW(object, sql_diagnosis_constraints));
}

struct admission admission_try(const struct object *object, const struct demand *demand)
{
    return admission_decide(object->pool, admission_constraints(object), demand);
}

/* The smallest that is enough, unless smaller ones together give up much less. `orphans` has the
 * largest first. */
static const struct object *next_to_free(const struct constraints *constraints,
                                         const struct shortfall *shortfall, struct objects orphans,
                                         const json_t *chosen)
{
    const struct object *enough = NULL;
    const struct object *smaller = NULL;
    quantity enough_charge = 0;
    quantity smaller_total = 0;
    for_each (orphan, orphans) {
        quantity charge = array_has_text(chosen, orphan->meta.name)
                              ? 0
                              : admission_claim_charge(constraints, shortfall, &orphan->spec.claim);
        if (charge >= shortfall->amount) {
            enough = orphan;
            enough_charge = charge;
        } else if (charge > 0) {
            smaller = smaller && charge != QUANTITY_ONE ? smaller : orphan;
            smaller_total += charge;
        }
    }
    return smaller_total >= shortfall->amount && (!enough || enough_charge > 2 * shortfall->amount)
               ? smaller
               : enough;
}

/* Those that were chosen for an earlier key count first. */
static void free_enough(const struct constraints *constraints, struct shortfall shortfall,
                        struct objects orphans, json_t *chosen)
{
    for_each (orphan, orphans)
        if (array_has_text(chosen, orphan->meta.name))
            shortfall.amount -=
                admission_claim_charge(constraints, &shortfall, &orphan->spec.claim);
    for (const struct object *next;
         shortfall.amount > 0 && (next = next_to_free(constraints, &shortfall, orphans, chosen));) {
        shortfall.amount -= admission_claim_charge(constraints, &shortfall, &next->spec.claim);
        json_array_append_new(chosen, json_string(next->meta.name));
    }
}

const char *admission_explain(const struct object *object, const struct admission *admission)
{
    bool about_claims = false;
    for_each (shortfall, admission->shortfalls)
        about_claims |= text_ends_with(shortfall->key, "requests.storage") ||
                        text_ends_with(shortfall->key, "persistentvolumeclaims");
    if (!about_claims)
        return admission->message;
    struct objects orphans = object_list(object, sql_diagnosis_orphans);
    scoped_json *chosen = json_array();
    for_each (shortfall, admission->shortfalls)
        free_enough(admission->constraints, *shortfall, orphans, chosen);
    size_t count = json_array_size(chosen);
    if (count == 0)
        return admission->message;
    set_copy(admission->details, "orphansToFree", chosen);
    scoped_text *names = count <= NAMED_ORPHAN_LIMIT
                             ? array_join(chosen, ", ")
                             : text_format("%zu, listed in the details", count);
    return pool_format(object->pool, "%s; unused PVCs that would free enough storage quota: %s",
                       admission->message, names);
}
