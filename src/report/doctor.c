#include "report.h"

#include "field.h"
#include "terminal.h"
#include "text.h"

enum { MESSAGE_INDENT = 24 };

void report_doctor_table(const json_t *diagnosis)
{
    static const char *const purposes[][2] = {{"scan", "To scan"},
                                              {"clean", "Only if it is to clean up as well"}};
    for_each_item (check, field(diagnosis, "checks")) {
        scoped_text *label = text_format(
            "%-8s %s",
            field_is(check, "status", "failed") ? "FAILED" : field_string(check, "status"),
            field_string(check, "name"));
        terminal_field(label, MESSAGE_INDENT, "%s", field_string(check, "message"));
    }
    for (size_t i = 0; i < COUNT_OF(purposes); i++) {
        const char *yaml = field_string(field(diagnosis, "rbac"), purposes[i][0]);
        if (*yaml)
            printf("\n# %s, have this applied (doctor --rbac %s prints it alone):\n%s",
                   purposes[i][1], purposes[i][0], yaml);
    }
}
