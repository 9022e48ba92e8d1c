#include "formats.h"

#include "text.h"

const struct format formats[] = {
    {"json", "json", format_json},
    {"html", "html", format_html},
    {"csv", "csv", format_csv},
    {"markdown", "md", format_markdown},
    {"prometheus", "prom", format_prometheus},
    {0},
};

const struct format *format_find(const char *name)
{
    for (const struct format *format = formats; format->name; format++)
        if (text_equal(name, format->name))
            return format;
    return NULL;
}
