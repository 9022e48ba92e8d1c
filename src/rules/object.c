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

struct admission admission_try(const struct object *object, const struct demand *demand)
{
    return admission_decide(
        object->pool, FROM_ROW(constraints, OBJECT_ROW(object, sql_diagnosis_constraints)), demand);
}

/* The largest first, so as few as can be; those chosen for an earlier key count before others. */
static void free_enough(const struct constraints *constraints, struct shortfall shortfall,
                        struct objects orphans, json_t *chosen)
{
    scoped_json *added = json_array();
    for (int round = 0; round < 2; round++) {
        for_each (orphan, orphans) {
            if (shortfall.amount <= 0 || array_has_text(chosen, orphan->meta.name) != (round == 0))
                continue;
            quantity charge = admission_claim_charge(constraints, &shortfall, &orphan->spec.claim);
            shortfall.amount -= charge;
            if (charge > 0 && round == 1)
                json_array_append_new(added, json_string(orphan->meta.name));
        }
    }
    if (shortfall.amount <= 0)
        json_array_extend(chosen, added);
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
