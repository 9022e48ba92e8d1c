#include "documents.h"

enum { MESSAGE_INDENT = 24 };

static const char *const status_names[] = {
    [CHECK_OK] = "ok", [CHECK_WARNING] = "warning", [CHECK_FAILED] = "failed"};

void report_doctor_json(const struct doctor_report *report)
{
    json_t *checks = json_array();
    for_each (check, report->checks)
        json_array_append_new(checks, DOCUMENT({"name", json_string(check->name)},
                                               {"status", json_string(status_names[check->status])},
                                               {"message", text_to_json(check->message)}));
    json_t *needs = json_array();
    for_each (need, report->survey.needs)
        json_array_append_new(needs,
                              DOCUMENT({"purpose", json_string(purpose_names[need->purpose])},
                                       {"verb", text_to_json(need->verb)},
                                       {"group", text_to_json(need->group)},
                                       {"resource", text_to_json(need->resource)},
                                       {"namespace", text_to_json(need->namespace)},
                                       {"required", json_boolean(need->required)},
                                       {"allowed", json_boolean(need->allowed)}));
    json_t *rbac = json_object();
    for (size_t i = 0; i < COUNT_OF(report->rbac) && report->rbac[i]; i++)
        json_object_set_new(rbac, purpose_names[i], text_to_json(report->rbac[i]));
    json_t *document = DOCUMENT({"schemaVersion", json_integer(1)}, {"checks", checks},
                                {"platforms", texts_to_json(report->survey.platforms)},
                                {"permissions", needs}, {"rbac", rbac});
    set_text(document, "user", report->user);
    json_print_document(document);
}

void report_doctor_table(const struct doctor_report *report)
{
    for_each (check, report->checks) {
        scoped_text *label = text_format(
            "%-8s %s", check->status == CHECK_FAILED ? "FAILED" : status_names[check->status],
            check->name);
        terminal_field(label, MESSAGE_INDENT, "%s", check->message);
    }
    for (size_t i = 0; i < COUNT_OF(report->rbac); i++)
        if (!text_is_empty(report->rbac[i]))
            printf("\n# %s, have this applied (doctor --rbac %s prints it alone):\n%s",
                   i == PURPOSE_SCAN ? "To scan" : "Only if it is to clean up as well",
                   purpose_names[i], report->rbac[i]);
}
