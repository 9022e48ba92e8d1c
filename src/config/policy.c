#include "embedded.h"
#include "shape.h"

#include <errno.h>

/* A key of the stored record, beside the sections. */
static const char quarantine_is_set[] = "quarantineIsSet";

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

static const char *namespace_name(const json_t *value)
{
    return scope_is_namespace_name(text_or(json_string_value(value), "")) ? NULL : "one namespace";
}

/* Unlike those under `notify`, this one is stored with each snapshot. */
static const char *hub_address(const json_t *value)
{
    return strpbrk(text_or(json_string_value(value), ""), "@?# ")
               ? "a URL with no password and no query"
               : web_address(value);
}

static const char *mail_server(const json_t *value)
{
    const char *url = text_or(json_string_value(value), "");
    return (text_starts_with(url, "smtp://") || text_starts_with(url, "smtps://")) &&
                   !strchr(url, '@')
               ? NULL
               : "a URL that starts with smtp:// or smtps://, and has no password";
}

static const char *mail_address(const json_t *value)
{
    return is_plain_address(text_or(json_string_value(value), ""))
               ? NULL
               : "one plain address, such as storage@example.com";
}

static const char *mail_domain(const json_t *value)
{
    scoped_text *address = text_format("a@%s", text_or(json_string_value(value), ""));
    return is_plain_address(address) ? NULL : "a whole domain, such as example.com";
}

/* SMTP allows no longer line. */
static const char *mail_note(const json_t *value)
{
    return shape_text(value) || json_string_length(value) > 900 ? "a text of at most 900 bytes"
                                                                : NULL;
}

static const char *http_headers(const json_t *value)
{
    bool valid = json_is_object(value);
    const char *name = NULL;
    json_t *text = NULL;
    json_object_foreach ((json_t *)value, name, text)
        valid = valid && *name && !strpbrk(name, ": \t\r\n") && !shape_scalar(text) &&
                !strpbrk(text_or(json_string_value(text), ""), "\r\n");
    return valid ? NULL : "names with values of one line, such as {X-Scope-OrgID: lab}";
}

static const char *label_matchers(const json_t *value)
{
    const char *text = text_or(json_string_value(value), "");
    return strchr(text, '=') || strstr(text, "!~") ? NULL
                                                   : "label matchers, such as cluster=\"prod\"";
}

static const char *some_domains(const json_t *value)
{
    return json_array_size(field(value, "domains")) > 0 ? NULL : "at least one of domains";
}

static const char *percentage(const json_t *value)
{
    return shape_count(value) || json_integer_value(value) > 100 ? "a whole number from 0 to 100"
                                                                 : NULL;
}

/* A condition that was left blank would apply the policy to everything. */
static const char *some_conditions(const json_t *match)
{
    bool valid = json_object_size(match) > 0;
    const char *key = NULL;
    json_t *condition = NULL;
    json_object_foreach ((json_t *)match, key, condition)
        valid = valid && json_array_size(condition) + json_object_size(condition) > 0;
    return valid ? NULL : "conditions that are not empty; namespaces: [\"*\"] matches everything";
}

static LAYOUT(hub, MEMBER(namespace), MEMBER(url), MEMBER(token_file), MEMBER(inactive_after),
              MEMBER(missing_limit));

/* A key of the file, its test, and the member of struct policy that takes its value. */
typedef struct policy self;
#define SETTING(name, check, place) .key = (name), .test = (check), .member = MEMBER(place)
#define KEYS(...) .keys = ((const struct shape[]){__VA_ARGS__, {0}})

#define TEXT_LIKE(pattern) "{\"type\": \"string\", \"pattern\": \"" pattern "\"}"
#define CLASS_SCHEMA "{\"enum\": [\"workspace\", \"statefulset\", \"other\"]}"
#define PRICES_SCHEMA                                                                              \
    "{\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": \"number\", "         \
    "\"minimum\": 0}}"

/* The settings that an entry of `policies` can override. */
#define VOLUME_SETTINGS                                                                            \
    {SETTING("minAge", shape_duration, volumes.min_age)},                                          \
        {SETTING("grace", shape_duration, volumes.grace)},                                         \
        {SETTING("neverBoundGrace", shape_duration, volumes.never_bound_grace)},                   \
        {SETTING("notice", shape_duration, volumes.notice)},                                       \
        {SETTING("quarantine", shape_duration, volumes.quarantine)},                               \
        {SETTING("archive", shape_period, volumes.archive)},                                       \
        {SETTING("dormantAfter", shape_period, volumes.dormant_after)},                            \
        {.key = "delete", .test = volume_class, .list = true, .schema = CLASS_SCHEMA},             \
        {SETTING("purgeRetained", shape_flag, volumes.purge_retained)},                            \
    {                                                                                              \
        SETTING("pricePerGiBMonth", prices, volumes.prices), .schema = PRICES_SCHEMA               \
    }

static const struct shape scale_out_keys[] = {
    {SETTING("stuckAfter", shape_duration, scale_outs.stuck_after)},
    {SETTING("revert", shape_flag, scale_outs.revert)},
    {SETTING("revertDeployments", shape_flag, scale_outs.revert_deployments)},
    {SETTING("revertTimeout", shape_duration, scale_outs.revert_timeout)},
    {0},
};

static const struct shape snapshot_keys[] = {
    {SETTING("reportAfter", shape_duration, report_snapshots_after)},
    {0},
};

static const struct shape entry_keys[] = {
    {SETTING("name", shape_text, name), .required = true},
    {.key = "match",
     .test = some_conditions,
     .required = true,
     KEYS({SETTING("namespaces", shape_namespace_glob, match.namespaces), .list = true},
          {SETTING("namespaceLabels", shape_label_patterns, match.namespace_labels)},
          {SETTING("labels", shape_label_patterns, match.labels)},
          {SETTING("storageClasses", shape_name_glob, match.storage_classes), .list = true})},
    {.key = "volumes", KEYS(VOLUME_SETTINGS)},
    {.key = "snapshots", .keys = snapshot_keys},
    {.key = "scaleOuts", .keys = scale_out_keys},
    {0},
};

static const struct shape mail_keys[] = {
    {SETTING("url", mail_server, mail.url), .schema = TEXT_LIKE("^smtps?://[^@]*$"),
     .required = true},
    {SETTING("from", mail_address, mail.from), .schema = TEXT_LIKE("^[^@ <]+@[^@ >]+$"),
     .required = true},
    {SETTING("fallback", mail_address, mail.fallback), .schema = TEXT_LIKE("^[^@ <]+@[^@ >]+$")},
    {SETTING("credentialsFile", shape_text, mail.credentials_file)},
    {SETTING("caFile", shape_text, mail.ca_file)},
    {SETTING("note", mail_note, mail.note), .schema = "{\"type\": \"string\", \"maxLength\": 900}"},
    {SETTING("domains", mail_domain, mail.domains), .schema = TEXT_LIKE("^[^@ *]+$"), .list = true,
     .required = true},
    {0},
};

static const struct shape sections[] = {
    {.key = "cluster",
     KEYS({SETTING("name", shape_text, cluster_name)},
          {SETTING("metricLabel", shape_flag, cluster_label)})},
    {.key = "contacts",
     KEYS({SETTING("keys", shape_text, contact_keys), .list = true},
          {SETTING("defaultDomain", mail_domain, default_domain),
           .schema = TEXT_LIKE("^[^@ *]+$")})},
    {.key = "prometheus",
     KEYS(
         {SETTING("url", hub_address, prometheus.url), .schema = TEXT_LIKE("^https?://[^@?# ]*$"),
          .required = true},
         {SETTING("tokenFile", shape_text, prometheus.token_file)},
         {SETTING("headers", http_headers, prometheus.headers), .schema = "{\"type\": \"object\"}"},
         {SETTING("selector", label_matchers, prometheus.selector), .schema = TEXT_LIKE("=|!~")})},
    {.key = "namespaces",
     .test = some_namespaces,
     KEYS({SETTING("include", shape_namespace_glob, scope.include), .list = true},
          {SETTING("exclude", shape_namespace_glob, scope.exclude), .list = true})},
    {.key = "clean",
     KEYS({SETTING("namespaces", shape_namespace_glob, clean_namespaces), .list = true})},
    {.key = "volumes", KEYS({SETTING("maxGap", shape_duration, max_gap)}, VOLUME_SETTINGS)},
    {.key = "snapshots", .keys = snapshot_keys},
    {.key = "scaleOuts", .keys = scale_out_keys},
    {.key = "resizes",
     KEYS({SETTING("stuckAfter", shape_duration, resizes.stuck_after)},
          {SETTING("revert", shape_flag, resizes.revert)})},
    {.key = "policies", .keys = entry_keys, .list = true, .unique = "name"},
    {.key = "rules", KEYS({SETTING("disable", shape_text, disabled_rules), .list = true})},
    {.key = "limits",
     KEYS({SETTING("volumes", shape_count, limits.volumes)},
          {SETTING("storage", shape_quantity, limits.storage_bytes)},
          {SETTING("reverts", shape_count, limits.reverts)})},
    {.key = "jupyterhub",
     .list = true,
     .unique = "namespace",
     .member = PARTS(hubs, hub),
     KEYS({.key = "namespace", .test = namespace_name, .required = true},
          {.key = "url",
           .test = hub_address,
           .schema = TEXT_LIKE("^https?://[^@?# ]*$"),
           .required = true},
          {.key = "tokenFile", .test = shape_text, .required = true},
          {.key = "inactiveAfter", .test = shape_duration},
          {.key = "missingLimit",
           .test = percentage,
           .schema = "{\"type\": \"integer\", \"minimum\": 0, \"maximum\": 100}"})},
    {.key = "search", KEYS({SETTING("ignore", shape_kind_glob, search_ignore), .list = true})},
    {.key = "history",
     KEYS({SETTING("keep", shape_duration, keep_history)},
          {SETTING("maxSize", shape_quantity, history_max_bytes)})},
    {.key = "notify",
     KEYS({SETTING("webhookUrlFile", shape_text, webhook_url_file)},
          {SETTING("pushgateway", web_address, pushgateway), .schema = TEXT_LIKE("^https?://")},
          {.key = "mail", .test = some_domains, .keys = mail_keys})},
    {.key = "platforms", .test = catalogue_entry_test, .keys = catalogue_entry_keys, .list = true},
    {0},
};

json_t *policy_schema(void)
{
    return shape_schema(sections);
}

static void convert_units(json_t *given, const struct shape *keys)
{
    for (const struct shape *setting = keys; given && setting->key; setting++) {
        json_t *value = field(given, setting->key);
        scoped_text *text = scalar_text(value);
        int64_t seconds = 0;
        quantity size = 0;
        if (setting->keys && setting->list)
            for_each_item (entry, value)
                convert_units(entry, setting->keys);
        else if (setting->keys)
            convert_units(value, setting->keys);
        else if (text && (setting->test == shape_duration || setting->test == shape_period))
            set_int(given, setting->key, duration_parse(text, &seconds) ? seconds : NEVER);
        else if (text && setting->test == shape_quantity && quantity_parse(text, &size))
            set_int(given, setting->key, quantity_units(size));
        else if (text && setting->test == shape_flag)
            json_object_set_new(given, setting->key, json_boolean(value_is_true(value)));
    }
}

/* What is not given keeps its value. */
static void read_settings(struct pool *pool, struct policy *policy, const json_t *given,
                          const struct shape *keys)
{
    for (const struct shape *setting = keys; setting->key; setting++) {
        json_t *value = field(given, setting->key);
        if (setting->member.name)
            member_read(pool, &setting->member, policy, value);
        else if (setting->keys && !setting->list)
            read_settings(pool, policy, value, setting->keys);
        else if (value && setting->test == volume_class)
            for (size_t i = 0; i < COUNT_OF(policy->volumes.deletes); i++)
                policy->volumes.deletes[i] = array_has_text(value, claim_class_names[i]);
    }
}

const struct policy *policy_from_record(struct pool *pool, json_t *record)
{
    struct policy *policy = pool_alloc(pool, sizeof *policy);
    read_settings(pool, policy, record, sections);
    policy->volumes.quarantine_is_set = field(record, quarantine_is_set);
    policy->platforms = field(record, "platforms");
    policy->record = pool_json(pool, json_copy(record));
    json_object_del(policy->record, "notify");
    json_object_del(policy->record, "prometheus");
    /* Due dates depend on who can be mailed. */
    if (policy->mail.domains.count > 0)
        json_object_set_new(policy->record, "notify",
                            json_pack("{s{sOsO*}}", "mail", "domains",
                                      field(record, "notify.mail.domains"), "fallback",
                                      field(record, "notify.mail.fallback")));
    const struct policy top_level = *policy;
    for_each_item (given, field(record, "policies")) {
        struct policy *entry = list_add(pool, policy->policies);
        *entry = top_level;
        read_settings(pool, entry, given, entry_keys);
        entry->volumes.quarantine_is_set |= field(given, "volumes.quarantine") != NULL;
    }
    policy_index(pool, policy);
    return policy;
}

static void require_defaults(const json_t *defaults)
{
    for (const struct shape *section = sections; section->key; section++)
        for (const struct shape *setting = section->keys; !section->list && setting->key; setting++)
            if (setting->member.name && setting->member.type == MEMBER_NUMBER &&
                !field(field(defaults, section->key), setting->key))
                bug("the setting %s has no default", setting->key);
}

const struct policy *policy_load(struct pool *pool, const char *path, struct error *err)
{
    scoped_file *defaults =
        allocated(fmemopen((char *)file_defaults_yaml, strlen(file_defaults_yaml), "r"));
    json_t *settings = shape_load(pool, defaults, sections, err);
    if (!settings)
        bug("the default settings: %s", err->message);
    require_defaults(settings);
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
        set_flag(settings, quarantine_is_set, field(given, "volumes.quarantine"));
    }
    convert_units(settings, sections);
    return policy_from_record(pool, settings);
}
