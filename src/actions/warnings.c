/* The warning that comes before an unattended deletion. */
#include "types.h"

int warning_confirm(struct step *step)
{
    const char *mark = step->details->told.mark;
    if (mark && !text_equal(mark, marks_warning(step->pool, step->object)))
        return step_skip(step, "its stranded/delete-after was changed since the scan");
    return 0;
}

int warning_give(struct step *step, json_t *patch, const char *why, const char *keep_command)
{
    const struct notice *told = &step->details->told;
    if (told->beside_another && warning_confirm(step) < 0)
        return -1;
    patch = patch_promising(patch || told->beside_another ? patch : patch_warning(told->mark),
                            step->object, (struct promise){told->period, told->archive});
    if (patch && step_change(step, patch) < 0)
        return -1;
    scoped_text *message =
        text_format("%s, and it will be deleted after %s. To keep it: %s stranded/keep=true", why,
                    told->mark, keep_command);
    if (!step_event(step, step->object, true, "DeletionScheduled", message))
        return step_fail(step, "its Warning Event could not be made, so the notice has not begun");
    return 0;
}

int warning_remove(struct step *step)
{
    return step_change(step, patch_warning(NULL));
}
