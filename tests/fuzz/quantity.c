/* A quantity stays in range, and is read back as it was written. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scoped_text *text = fuzz_text(data, size);
    quantity value = 0;
    if (!quantity_parse(text, &value))
        return 0;
    require(value >= -QUANTITY_MAX && value <= QUANTITY_MAX);
    if (value < 0)
        return 0;
    require(quantity_units(value) * QUANTITY_ONE >= value);
    require(quantity_add(value, value, INT32_MAX) >= value);
    require(*quantity_describe_bytes(quantity_units(value)).text);
    const char *const resources[] = {"cpu", "memory"};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        quantity again = 0;
        require(quantity_parse(quantity_format(value, resources[i]).text, &again));
        require(again == value ||
                (value > INT64_MAX && again == quantity_units(value) * QUANTITY_ONE));
    }
    return 0;
}
