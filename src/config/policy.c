#include "policy.h"

#include "catalogue.h"
#include "clock.h"
#include "document.h"
#include "embedded.h"
#include "field.h"
#include "shape.h"
#include "text.h"

#include <errno.h>
#include <string.h>

static const char *namespace_glob(const json_t *value)
{
    const char *glob = json_string_value(value);
    if (text_is_empty(glob))
        return shape_text(value);
    /* A pattern that can match no namespace would silently exclude nothing. */
    return glob[strspn(glob, "abcdefghijklmnopqrstuvwxyz0123456789-*?[]!^")]
               ? "a namespace, or a pattern such as team-*"
               : NULL;
}

static const char *some_namespaces(const json_t *value)
{
    const json_t *include = field(value, "include");
    return include && json_array_size(include) == 0 ? "at least one pattern in include" : NULL;
}

static const char *volume_class(const json_t *value)
{
    const char *name = json_string_value(value);
    bool known = text_equal(name, "workspace") || text_equal(name, "statefulset") ||
                 text_equal(name, "other");
    return known ? NULL : "workspace, statefulset or other";
}

static const char *prices(const json_t *value)
{
    bool valid = json_is_object(value) || json_is_null(value);
    const char *storage_class = NULL;
    json_t *price = NULL;
    json_object_foreach ((json_t *)value, storage_class, price)
        valid = valid && json_is_number(price) && json_number_value(price) >= 0 &&
                json_number_value(price) <= 1e12;
    return valid ? NULL : "prices by storage class, such as {default: 0.08, ssd: 0.17}";
}

static const char *web_address(const json_t *value)
{
    const char *url = json_string_value(value);
    return text_starts_with(url, "http://") || text_starts_with(url, "https://")
               ? NULL
               : "a URL that starts with http:// or https://";
}

static const struct shape sections[] = {
    {.key = "cluster", .keys = (const struct shape[]){{.key = "name", .test = shape_text}, {0}}},
    {.key = "namespaces",
     .test = some_namespaces,
     .keys = (const struct shape[]){{.key = "include", .test = namespace_glob, .list = true},
                                    {.key = "exclude", .test = namespace_glob, .list = true},
                                    {0}}},
    {.key = "clean",
     .keys =
         (const struct shape[]){{.key = "namespaces", .test = namespace_glob, .list = true}, {0}}},
    {.key = "volumes",
     .keys = (const struct shape[]){{.key = "minAge", .test = shape_duration},
                                    {.key = "grace", .test = shape_duration},
                                    {.key = "neverBoundGrace", .test = shape_duration},
                                    {.key = "maxGap", .test = shape_duration},
                                    {.key = "notice", .test = shape_duration},
                                    {.key = "quarantine", .test = shape_duration},
                                    {.key = "delete", .test = volume_class, .list = true},
                                    {.key = "pricePerGiBMonth", .test = prices},
                                    {0}}},
    {.key = "scaleOuts",
     .keys = (const struct shape[]){{.key = "stuckAfter", .test = shape_duration},
                                    {.key = "revert", .test = shape_flag},
                                    {0}}},
    {.key = "resizes",
     .keys = (const struct shape[]){{.key = "stuckAfter", .test = shape_duration},
                                    {.key = "revert", .test = shape_flag},
                                    {0}}},
    {.key = "limits",
     .keys = (const struct shape[]){{.key = "volumes", .test = shape_count},
                                    {.key = "storage", .test = shape_quantity},
                                    {.key = "reverts", .test = shape_count},
                                    {0}}},
    {.key = "history",
     .keys = (const struct shape[]){{.key = "keep", .test = shape_duration}, {0}}},
    {.key = "notify",
     .keys = (const struct shape[]){{.key = "webhookUrlFile", .test = shape_text},
                                    {.key = "pushgateway", .test = web_address},
                                    {0}}},
    {.key = "platforms", .test = catalogue_entry_test, .keys = catalogue_entry_keys, .list = true},
    {0},
};

static json_t *load_checked(FILE *file, struct error *err)
{
    scoped_json *lines = json_object();
    scoped_json *settings = document_load_yaml(file, lines, err);
    return settings && shape_check(settings, sections, lines, err) == 0 ? json_incref(settings)
                                                                        : NULL;
}

static void convert_units(json_t *section, const struct shape *setting)
{
    scoped_text *text = scalar_text(field(section, setting->key));
    int64_t seconds = 0;
    quantity size = 0;
    if (setting->test == shape_duration && duration_parse(text, &seconds))
        set_int(section, setting->key, seconds);
    else if (setting->test == shape_quantity && quantity_parse(text, &size))
        set_int(section, setting->key, quantity_units(size));
    else if (setting->test == shape_flag)
        json_object_set_new(section, setting->key, json_boolean(field_true(section, setting->key)));
}

json_t *policy_load(const char *path, struct error *err)
{
    scoped_file *defaults =
        allocated(fmemopen((char *)file_defaults_yaml, strlen(file_defaults_yaml), "r"));
    scoped_json *policy = load_checked(defaults, err);
    if (!policy)
        return NULL;
    if (path) {
        scoped_file *file = fopen(path, "re");
        if (!file)
            error_write(err, "%s", strerror(errno));
        scoped_json *given = file ? load_checked(file, err) : NULL;
        if (!given) {
            error_prepend(err, "configuration %s", path);
            return NULL;
        }
        /* An alias shares its value, and units are converted in place. */
        scoped_json *unshared = json_deep_copy(given);
        json_object_update_recursive(policy, unshared);
        set_flag(policy, "quarantineIsSet", field(given, "volumes.quarantine"));
    }
    for (const struct shape *section = sections; section->key; section++)
        for (const struct shape *setting = section->keys; !section->list && setting->key; setting++)
            convert_units(field(policy, section->key), setting);
    return json_incref(policy);
}

json_t *policy_record(json_t *policy)
{
    json_t *record = json_copy(policy);
    json_object_del(record, "notify");
    return record;
}
