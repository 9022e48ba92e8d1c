#include "embedded.h"
#include "shape.h"

#include <errno.h>

/* A key of the stored record, beside the sections. */
static const char quarantine_is_set[] = "quarantineIsSet";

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

const char *const claim_class_names[] = {"workspace", "statefulset", "other", NULL};

static const char *volume_class(const json_t *value)
{
    return word_index(claim_class_names, json_string_value(value)) < 0
               ? "workspace, statefulset or other"
               : NULL;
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

/* A key of the file, its test, and the member of struct policy that takes its value. */
typedef struct policy self;
#define SETTING(name, check, place) .key = (name), .test = (check), .member = MEMBER(place)
#define KEYS(...) .keys = ((const struct shape[]){__VA_ARGS__, {0}})

static const struct shape sections[] = {
    {.key = "cluster", KEYS({SETTING("name", shape_text, cluster_name)})},
    {.key = "namespaces",
     .test = some_namespaces,
     KEYS({SETTING("include", namespace_glob, scope.include), .list = true},
          {SETTING("exclude", namespace_glob, scope.exclude), .list = true})},
    {.key = "clean", KEYS({SETTING("namespaces", namespace_glob, clean_namespaces), .list = true})},
    {.key = "volumes",
     KEYS({SETTING("minAge", shape_duration, volumes.min_age)},
          {SETTING("grace", shape_duration, volumes.grace)},
          {SETTING("neverBoundGrace", shape_duration, volumes.never_bound_grace)},
          {SETTING("maxGap", shape_duration, max_gap)},
          {SETTING("notice", shape_duration, volumes.notice)},
          {SETTING("quarantine", shape_duration, volumes.quarantine)},
          {.key = "delete", .test = volume_class, .list = true},
          {SETTING("pricePerGiBMonth", prices, volumes.prices)})},
    {.key = "scaleOuts",
     KEYS({SETTING("stuckAfter", shape_duration, scale_outs.stuck_after)},
          {SETTING("revert", shape_flag, scale_outs.revert)})},
    {.key = "resizes",
     KEYS({SETTING("stuckAfter", shape_duration, resizes.stuck_after)},
          {SETTING("revert", shape_flag, resizes.revert)})},
    {.key = "limits",
     KEYS({SETTING("volumes", shape_count, limits.volumes)},
          {SETTING("storage", shape_quantity, limits.storage_bytes)},
          {SETTING("reverts", shape_count, limits.reverts)})},
    {.key = "search", KEYS({SETTING("ignore", shape_kind_glob, search_ignore), .list = true})},
    {.key = "history", KEYS({SETTING("keep", shape_duration, keep_history)})},
    {.key = "notify",
     KEYS({SETTING("webhookUrlFile", shape_text, webhook_url_file)},
          {SETTING("pushgateway", web_address, pushgateway)})},
    {.key = "platforms", .test = catalogue_entry_test, .keys = catalogue_entry_keys, .list = true},
    {0},
};

static void convert_units(json_t *section, const struct shape *setting)
{
    scoped_text *text = scalar_text(field(section, setting->key));
    int64_t seconds = 0;
    quantity size = 0;
    if (!text && setting->member.name && setting->member.type == MEMBER_NUMBER)
        bug("the setting %s has no default", setting->key);
    if (setting->test == shape_duration && duration_parse(text, &seconds))
        set_int(section, setting->key, seconds);
    else if (setting->test == shape_quantity && quantity_parse(text, &size))
        set_int(section, setting->key, quantity_units(size));
    else if (setting->test == shape_flag)
        json_object_set_new(section, setting->key, json_boolean(field_true(section, setting->key)));
}

/* NULL for a setting that has no default, and was not given. */
static json_t *setting_in(const json_t *settings, const char *section_key, const char *key)
{
    for (const struct shape *section = sections; section->key; section++)
        for (const struct shape *known = section->keys; known->key; known++)
            if (text_equal(section->key, section_key) && text_equal(known->key, key))
                return field(field(settings, section_key), key);
    bug("there is no setting %s.%s", section_key, key);
}

const struct policy *policy_from_record(struct pool *pool, json_t *record)
{
    struct policy *policy = pool_alloc(pool, sizeof *policy);
    for (const struct shape *section = sections; section->key; section++)
        for (const struct shape *setting = section->keys; setting->key; setting++)
            if (setting->member.name)
                member_read(pool, &setting->member, policy,
                            setting_in(record, section->key, setting->key));
    for (size_t i = 0; i < COUNT_OF(policy->volumes.deletes); i++)
        policy->volumes.deletes[i] =
            array_has_text(setting_in(record, "volumes", "delete"), claim_class_names[i]);
    policy->volumes.quarantine_is_set = field(record, quarantine_is_set);
    policy->platforms = field(record, "platforms");
    policy->record = pool_json(pool, json_copy(record));
    json_object_del(policy->record, "notify");
    return policy;
}

const struct policy *policy_load(struct pool *pool, const char *path, struct error *err)
{
    scoped_file *defaults =
        allocated(fmemopen((char *)file_defaults_yaml, strlen(file_defaults_yaml), "r"));
    json_t *settings = shape_load(pool, defaults, sections, err);
    if (!settings)
        bug("the default settings: %s", err->message);
    if (path) {
        scoped_file *file = fopen(path, "re");
        if (!file)
            error_write(err, "%s", strerror(errno));
        const json_t *given = file ? shape_load(pool, file, sections, err) : NULL;
        if (!given) {
            error_prepend(err, "configuration %s", path);
            return NULL;
        }
        /* An alias shares its value, and units are converted in place. */
        json_object_update_recursive(settings, pool_json(pool, json_deep_copy(given)));
        set_flag(settings, quarantine_is_set, setting_in(given, "volumes", "quarantine"));
    }
    for (const struct shape *section = sections; section->key; section++)
        for (const struct shape *setting = section->keys; !section->list && setting->key; setting++)
            convert_units(field(settings, section->key), setting);
    return policy_from_record(pool, settings);
}

const struct volume_policy *policy_for(const struct policy *policy, struct object_meta claim)
{
    (void)claim; /* One policy serves them all. */
    return &policy->volumes;
}

const json_t *policy_price(const struct volume_policy *policy, const char *storage_class)
{
    const json_t *own = storage_class ? json_object_get(policy->prices, storage_class) : NULL;
    return own ? own : json_object_get(policy->prices, "default");
}

bool policy_opts_in(const struct policy *policy, const char *namespace, bool labelled)
{
    return labelled || glob_matches_any(policy->clean_namespaces, namespace);
}
