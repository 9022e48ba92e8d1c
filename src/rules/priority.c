/* missing-priority-class. */
#include "rules.h"

#include "embedded.h"
#include "field.h"
#include "text.h"

void missing_priority_class_detect(const struct judge *judge)
{
    for_each_row (workload, judge->db, sql_diagnosis_missing_classes, NULL) {
        json_t *classes = field(workload, "classes");
        scoped_text *names = array_join(classes, ", ");
        scoped_text *message =
            text_format("it names %s %.1000s, so its pods are refused",
                        json_array_size(classes) == 1 ? "a PriorityClass that does not exist,"
                                                      : "PriorityClasses that do not exist,",
                        names);
        scoped_json *details = json_pack("{sO}", "classes", classes);
        finding_add(
            judge, &(struct finding){.kind = field_string(workload, "kind"),
                                     .object = workload,
                                     .cause = "missing-priority-class",
                                     .message = message,
                                     .advice = "Create the PriorityClass, or name one that exists.",
                                     .details = details});
    }
}
