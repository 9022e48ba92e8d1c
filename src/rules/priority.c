/* missing-priority-class. */
#include "rule.h"

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    struct kind kind = kind_parse(row->pool, row_text(row, "kind"));
    json_t *classes = row_json(row, "classes");
    bool one = json_array_size(classes) == 1;
    scoped_text *names = array_join(classes, ", ");
    struct finding finding = {
        &kind, *FROM_ROW(object_meta, row), .cause = CAUSE_MISSING_PRIORITY_CLASS,
        .advice = "Create the PriorityClass, or name one that exists.",
        .details = pool_json(row->pool, json_pack("{sO}", "classes", classes))};
    finding.message =
        pool_format(row->pool, "it names %s that %s not exist, %.1000s, so its pods are refused",
                    one ? "a PriorityClass" : "PriorityClasses", one ? "does" : "do", names);
    finding_add(evaluation, finding);
}

const struct rule rule_missing_priority_class = {
    "missing-priority-class",      SEVERITY_WARNING,   {&kind_priority_class},
    sql_diagnosis_missing_classes, .examine = examine, .in_check = true};
