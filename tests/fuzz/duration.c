/* Durations and times are read back as they were written. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped_text *text = fuzz_text(data, size);
    int64_t seconds = 0;
    int64_t again = 0;
    if (duration_parse(text, &seconds)) {
        require(seconds >= 0 && duration_parse(duration_format(seconds).text, &again));
        /* Only the two largest units are written. */
        require(again <= seconds && seconds - again < HOUR_SECONDS);
    }
    /* An offset can move a time out of the years that have four digits. */
    if (time_parse_deadline(text, &seconds) && seconds > 0 && !text_starts_with(text, "9999"))
        require(time_parse(time_format(seconds).text, &again) && again == seconds);
    return 0;
}
