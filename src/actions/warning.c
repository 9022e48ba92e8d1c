/* The warning that comes before an unattended deletion. */
#include "types.h"

int warning_confirm(struct step *step)
{
    const char *mark = json_string_value(annotation_get(step->object, MARK_DELETE_AFTER));
    if (step->details->mark && !text_equal(step->details->mark, mark))
        return step_skip(step, "its stranded/delete-after was changed since the scan");
    return 0;
}

int warning_give(struct step *step, const char *why, const char *keep_command)
{
    const char *mark = step->details->mark;
    if (step->details->beside_another
            ? warning_confirm(step) < 0
            : step_annotate(step, step->object, MARK_DELETE_AFTER, mark) < 0)
        return -1;
    scoped_text *message =
        text_format("%s, and it will be deleted after %s. To keep it: %s stranded/keep=true", why,
                    mark, keep_command);
    if (!step_event(step, step->object, true, "DeletionScheduled", message))
        return step_fail(step, "its Warning Event could not be made, so the notice has not begun");
    return 0;
}

int warning_remove(struct step *step)
{
    return step_annotate(step, step->object, MARK_DELETE_AFTER, NULL);
}
