#include "cli.h"

#include <errno.h>
#include <getopt.h>

enum {
    DEFAULT_TIMEOUT_MS = 60000,
    DEFAULT_HISTORY_LIMIT = 20,
    DEFAULT_REPORT_KEEP = 10,
    DEFAULT_DAYS = 30,
    DEFAULT_NOTICE_SECONDS = 14 * DAY_SECONDS,
    FIRST_LONG_CODE = 256
};

const struct flag_row flag_rows[] = {
    {"filename", "PATH",
     "clean and retire: a list of NAMESPACE/PVC, or a CSV report. check: the manifests. "
     "Repeatable; - is "
     "standard input",
     FLAG_FILENAME, 'f', NULL},
    {"replicas", "COUNT", "the count to try for the StatefulSet or Deployment", FLAG_REPLICAS, 0,
     NULL},
    {"rbac", "PURPOSE",
     "print only the missing RBAC, for scan or for clean, as YAML; values gives that of scan for "
     "the chart",
     FLAG_RBAC, 0, "scan clean values"},
    {"mode", "MODE", "report (default), dry-run or apply", FLAG_MODE, 0, "report dry-run apply"},
    {"image", "IMAGE", "the image that the cluster can pull", FLAG_IMAGE, 0, NULL},
    {"apply", NULL, "make the changes; without it, nothing is changed", FLAG_APPLY, 0, NULL},
    {"plan", "FILE", "do only what is planned in FILE, the saved output of clean -o json",
     FLAG_PLAN, 0, NULL},
    {"override-only-by-name", NULL,
     "with -f: also delete the rows of a CSV whose PVC goes only by name", FLAG_OVERRIDE, 0, NULL},
    {"notice", "TIME", "how long the owners have before the deletion (default 14d)", FLAG_NOTICE, 0,
     NULL},
    {"contacts", "FILE", "the PVCs of these owners, one on each line", FLAG_CONTACTS, 0, NULL},
    {"dry-run", NULL, "only show the plan (the default)", FLAG_DRY_RUN, 0, NULL},
    {"as", "NAME", "give the restored PVC this name", FLAG_AS, 0, NULL},
    {"volume", "NAME",
     "use this archive, or this Released PersistentVolume, whether or not it is in quarantine",
     FLAG_VOLUME, 0, NULL},
    {"kubeconfig", "FILE", "instead of $KUBECONFIG, ~/.kube/config or the pod's service account",
     FLAG_KUBECONFIG, 0, NULL},
    {"context", "NAME", "the kubeconfig context", FLAG_CONTEXT, 0, NULL},
    {"namespace", "NAME", "only this namespace; repeatable", FLAG_NAMESPACE, 'n', NULL},
    {"all-namespaces", NULL, "the whole cluster, which is the default", FLAG_ALL_NAMESPACES, 'A',
     NULL},
    {"request-timeout", "TIME", "for each request (default 1m; 0 for none)", FLAG_TIMEOUT, 0, NULL},
    {"from", "PATH",
     "read kubectl get -o json or -o yaml output: a file, a folder or -; repeatable", FLAG_FROM, 0,
     NULL},
    {"now", "TIME", "when the dump was made, such as 2026-01-02T03:04:05Z", FLAG_NOW, 0, NULL},
    {"db", "FILE",
     "the database (default: one for each cluster under $XDG_STATE_HOME/stranded; none with "
     "--from)",
     FLAG_DB, 0, NULL},
    {"config", "FILE", "the configuration file", FLAG_CONFIG, 0, NULL},
    {"snapshot", "ID", "use this earlier scan (see stranded history)", FLAG_SNAPSHOT, 0, NULL},
    {"limit", "COUNT", "the newest COUNT scans (default 20)", FLAG_LIMIT, 0, NULL},
    {"output", "FORMAT",
     "table (default) or json; scan, report and clean also have html, csv, markdown and prometheus",
     FLAG_OUTPUT, 'o', "table json html csv markdown prometheus"},
    {"by", "KEY", "add the totals by contact, namespace, storage-class or label:KEY", FLAG_BY, 0,
     "contact namespace storage-class"},
    {"contact", "NAME", "only the volumes of exactly this contact", FLAG_CONTACT, 0, NULL},
    {"state", "STATE", "only the volumes in this state, or in this total", FLAG_STATE, 0,
     "orphan leftover held protected in-use terminating unknown stranded idle released "
     "quarantined snapshots available archived oversized"},
    {"stage", "STAGE", "only the volumes at this stage", FLAG_STAGE, 0,
     "wanted unused grace warned archiving deleting quarantined paused held restoring archived "
     "purging"},
    {"idle-for", "TIME", "only the volumes that were not used for this long, such as 180d",
     FLAG_IDLE_FOR, 0, NULL},
    {"summary", NULL, "print only the first screen of the table", FLAG_SUMMARY, 0, NULL},
    {"days", "COUNT", "how far to look ahead (default 30)", FLAG_DAYS, 0, NULL},
    {"actions", NULL, "only the actions, with who ran them; also as -o csv", FLAG_ACTIONS, 0, NULL},
    {"since", "DATE", "only the actions from this day or time on", FLAG_SINCE, 0, NULL},
    {"min-size", "SIZE", "only the volumes of at least this size, such as 100Gi", FLAG_MIN_SIZE, 0,
     NULL},
    {"report-dir", "DIR", "also write the report there, in every format", FLAG_REPORT_DIR, 0, NULL},
    {"report-keep", "COUNT", "how many reports that folder keeps (default 10)", FLAG_REPORT_KEEP, 0,
     NULL},
    {"saved", "DIR", "print the latest report that --report-dir wrote there", FLAG_SAVED, 0, NULL},
    {"fail-on", "SEVERITY", "exit 4 on a finding of at least info, warning or critical",
     FLAG_FAIL_ON, 0, "info warning critical"},
    {"help", NULL, "show this help", FLAG_HELP, 'h', NULL},
    {"version", NULL, "show the version", FLAG_VERSION, 0, NULL},
    {0},
};

bool options_is_object_name(const char *name)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.");
    scoped_text *dotted = text_format(".%s.", name);
    return length <= 253 && !name[length] && !strstr(dotted, "..") && !strstr(dotted, ".-") &&
           !strstr(dotted, "-.");
}

/* As in kubectl, a bare number is seconds. */
static bool parse_timeout(const char *text, int64_t *milliseconds)
{
    size_t digits = strspn(text, "0123456789");
    bool is_ms = digits > 0 && text_equal(text + digits, "ms");
    scoped_text *duration =
        !text[digits] || is_ms ? text_format("%.*ss", (int)digits, text) : text_format("%s", text);
    bool valid = duration_parse(duration, milliseconds);
    *milliseconds *= is_ms ? 1 : 1000;
    return valid;
}

/* These three give NULL for a good value, else what was expected. */
static const char *take_text(const char *value, const char **out)
{
    *out = value;
    return *value ? NULL : "a value";
}

static const char *take_count(const char *value, int64_t *out)
{
    char *end = NULL;
    errno = 0;
    *out = strtoll(value, &end, 10);
    return !errno && !*end && *out > 0 ? NULL : "a number above 0";
}

static const char *take_view(struct options *options, enum flag flag, const char *value)
{
    static const char *const groups[] = {"contact", "namespace", "storage-class", NULL};
    if (options->repeated & flag)
        return "it only once";
    if (flag == FLAG_CONTACT)
        return take_text(value, &options->filter.contact);
    if (flag == FLAG_BY) {
        options->by = value;
        return word_index(groups, value) >= 0 ||
                       (text_starts_with(value, "label:") && value[strlen("label:")])
                   ? NULL
                   : "contact, namespace, storage-class or label:KEY";
    }
    if (flag == FLAG_STAGE) {
        options->filter.stage = value;
        return word_index(stage_names, value) > 0 ? NULL
                                                  : "a stage, such as grace, warned or quarantined";
    }
    if (flag == FLAG_IDLE_FOR) {
        options->filter.idle_for.known = true;
        return duration_parse(value, &options->filter.idle_for.value) ? NULL
                                                                      : "a duration such as 180d";
    }
    if (flag == FLAG_STATE) {
        options->filter.state = value;
        return word_index(claim_state_names, value) >= 0 ||
                       (word_index(total_names, value) >= 0 &&
                        !text_equal(value, total_names[TOTAL_FREED]))
                   ? NULL
                   : "a PVC's state, such as orphan; or stranded, idle, released, quarantined, "
                     "snapshots, available, archived or oversized";
    }
    quantity size = 0;
    bool valid = strpbrk(value, "0123456789") && quantity_parse(value, &size) && size >= 0;
    options->filter.min_size = KNOWN(quantity_units(size));
    return valid ? NULL : "a size such as 500Mi or 100Gi";
}

static const char *take_amount(struct pool *pool, struct options *options, enum flag flag,
                               const char *value)
{
    if (flag == FLAG_NOTICE)
        return duration_parse(value, &options->notice) && options->notice <= 3650LL * DAY_SECONDS
                   ? NULL
                   : "a duration such as 14d, of at most ten years";
    if (flag == FLAG_TIMEOUT)
        return parse_timeout(value, &options->timeout_ms) ? NULL
                                                          : "a duration such as 500ms, 30s or 2m";
    if (flag == FLAG_NOW)
        return time_parse(value, &options->now) && options->now > 0
                   ? NULL
                   : "an RFC 3339 time such as 2026-01-02T03:04:05Z";
    if (flag == FLAG_SNAPSHOT)
        return take_count(value, &options->snapshot) ? "an id from stranded history" : NULL;
    if (flag == FLAG_REPLICAS)
        return take_count(value, &options->replicas) || options->replicas > INT32_MAX
                   ? "a number from 1 to 2147483647"
                   : NULL;
    if (flag == FLAG_DAYS)
        return take_count(value, &options->days) || options->days > 730 ? "a number from 1 to 730"
                                                                        : NULL;
    return time_parse(strchr(value, ':') ? value : pool_format(pool, "%sT00:00:00Z", value),
                      &options->since)
               ? NULL
               : "a date such as 2026-01-02, or an RFC 3339 time";
}

static const char *take_value(struct pool *pool, struct options *options, enum flag flag,
                              const char *value)
{
    switch (flag) {
    case FLAG_KUBECONFIG:
        return take_text(value, &options->kubeconfig);
    case FLAG_CONTEXT:
        return take_text(value, &options->context);
    case FLAG_DB:
        return take_text(value, &options->db);
    case FLAG_CONFIG:
        return take_text(value, &options->config);
    case FLAG_BY:
    case FLAG_CONTACT:
    case FLAG_STATE:
    case FLAG_STAGE:
    case FLAG_IDLE_FOR:
    case FLAG_MIN_SIZE:
        return take_view(options, flag, value);
    case FLAG_PLAN:
        return options->plan ? "only one plan" : take_text(value, &options->plan);
    case FLAG_CONTACTS:
        return options->contacts ? "only one file" : take_text(value, &options->contacts);
    case FLAG_FROM:
        texts_add_once(pool, &options->from, value);
        break;
    case FLAG_FILENAME:
        texts_add_once(pool, &options->files, value);
        break;
    case FLAG_RBAC:
        options->rbac = value;
        return word_index(purpose_names, value) >= 0 || text_equal(value, "values")
                   ? NULL
                   : "scan or clean, or values";
    case FLAG_MODE:
        options->mode = value;
        return word_index((const char *const[]){"report", "dry-run", "apply", NULL}, value) >= 0
                   ? NULL
                   : "report, dry-run or apply";
    case FLAG_IMAGE:
        return take_text(value, &options->image);
    case FLAG_AS:
        options->as = value;
        return options_is_object_name(value) ? NULL : "a PVC's name";
    case FLAG_VOLUME:
        options->volume = value;
        return options_is_object_name(value) ? NULL : "a PersistentVolume's name";
    case FLAG_NAMESPACE:
        texts_add_once(pool, &options->namespaces, value);
        return scope_is_namespace_name(value) ? NULL
                                              : "the name of one namespace (repeat -n for more)";
    case FLAG_OUTPUT:
        options->format = format_find(value);
        return options->format || text_equal(value, "table")
                   ? NULL
                   : "table, json, html, csv, markdown or prometheus";
    case FLAG_REPORT_DIR:
        return take_text(value, &options->report_dir);
    case FLAG_SAVED:
        return take_text(value, &options->saved);
    case FLAG_REPORT_KEEP:
        return take_count(value, &options->report_keep);
    case FLAG_FAIL_ON:
        if (word_index(severity_names, value) < SEVERITY_INFO)
            return "info, warning or critical";
        options->fail_on = (enum severity)word_index(severity_names, value);
        break;
    case FLAG_NOTICE:
    case FLAG_TIMEOUT:
    case FLAG_NOW:
    case FLAG_SNAPSHOT:
    case FLAG_REPLICAS:
    case FLAG_DAYS:
    case FLAG_SINCE:
        return take_amount(pool, options, flag, value);
    case FLAG_LIMIT:
        return take_count(value, &options->limit);
    case FLAG_SUMMARY:
    case FLAG_ACTIONS:
    case FLAG_ALL_NAMESPACES:
    case FLAG_HELP:
    case FLAG_VERSION:
    case FLAG_APPLY:
    case FLAG_DRY_RUN:
    case FLAG_OVERRIDE:
        break;
    }
    return *value ? NULL : "a value";
}

static int unknown_flag(const char *given, struct error *err)
{
    if (!text_starts_with(given, "--"))
        return error_set(err, "unknown flag -%c; see stranded --help", optopt);
    scoped_text *name = text_format("%.*s", (int)strcspn(given + 2, "="), given + 2);
    const struct flag_row *nearest = flag_rows;
    for (const struct flag_row *row = flag_rows; row->name; row++)
        if (text_distance(name, row->name) < text_distance(name, nearest->name))
            nearest = row;
    if (text_equal(name, nearest->name))
        return error_set(err, "--%s takes no value", name);
    if (text_distance(name, nearest->name) > strlen(nearest->name) / 2 &&
        !text_starts_with(nearest->name, name))
        return error_set(err, "unknown flag --%s; see stranded --help", name);
    return error_set(err, "unknown flag --%s; did you mean --%s?", name, nearest->name);
}

static const struct flag_row *row_for(int code)
{
    for (size_t i = 0; flag_rows[i].name; i++)
        if (code == FIRST_LONG_CODE + (int)i || (code && code == flag_rows[i].letter))
            return &flag_rows[i];
    return NULL;
}

/* getopt takes any unique prefix, which a later flag could make ambiguous and so break a script. */
static bool is_abbreviated(const char *given, const struct flag_row *row)
{
    return strcspn(given + 2, "=") != strlen(row->name);
}

int options_parse(struct pool *pool, struct options *options, int count, char **arguments,
                  struct error *err)
{
    *options = (struct options){.timeout_ms = DEFAULT_TIMEOUT_MS,
                                .report_keep = DEFAULT_REPORT_KEEP,
                                .notice = DEFAULT_NOTICE_SECONDS,
                                .days = DEFAULT_DAYS,
                                .limit = DEFAULT_HISTORY_LIMIT};
    struct option long_flags[COUNT_OF(flag_rows)] = {0};
    scoped_text *letters = text_format(":");
    for (size_t i = 0; flag_rows[i].name; i++) {
        long_flags[i] = (struct option){flag_rows[i].name, flag_rows[i].value != NULL, NULL,
                                        FIRST_LONG_CODE + (int)i};
        if (flag_rows[i].letter)
            text_append(&letters, "", "%c%s", flag_rows[i].letter, flag_rows[i].value ? ":" : "");
    }

    for (int code; (code = getopt_long(count, arguments, letters, long_flags, NULL)) != -1;) {
        const struct flag_row *row = row_for(code);
        const char *given =
            arguments[optind - 1 - (row && row->value && optarg == arguments[optind - 1])];
        if (code == ':')
            return error_set(err, "%s needs a value", given);
        if (!row || (code >= FIRST_LONG_CODE && is_abbreviated(given, row)))
            return unknown_flag(given, err);
        options->repeated |= options->given & row->flag;
        if (options->given & row->flag & (FLAG_DB | FLAG_CONFIG))
            log_message("warning: --%s is given more than once; the last one is used", row->name);
        options->given |= row->flag;
        const char *value = row->value ? optarg : NULL;
        /* kubectl takes -o=json too. */
        if (value && code < FIRST_LONG_CODE && *value == '=')
            value++;
        const char *expected = value ? take_value(pool, options, row->flag, value) : NULL;
        if (expected)
            return error_set(err, "--%s: expected %s, not \"%s\"", row->name, expected, value);
    }
    options->words = arguments + optind;
    options->word_count = count - optind;
    return 0;
}

/* A flag that needs another, or rules it out. */
static const struct {
    uint64_t flag, other;
    bool needed;
    const char *complaint;
} pairs[] = {
    {FLAG_REPORT_KEEP, FLAG_REPORT_DIR, true, "--report-keep needs --report-dir"},
    {FLAG_OVERRIDE, FLAG_FILENAME, true, "--override-only-by-name is for the rows of -f"},
    {FLAG_SINCE, FLAG_ACTIONS, true, "--since needs --actions"},
    {FLAG_SUMMARY, FLAG_BY, false, "give either --summary or --by"},
    {FLAG_NOW, FLAG_FROM, true, "--now dates a dump, so it needs --from"},
    {FLAG_FROM, FLAG_SNAPSHOT, false, "--from makes a new scan, so it cannot go with --snapshot"},
    {FLAG_APPLY, FLAG_DRY_RUN, false, "give either --apply or --dry-run"},
    {FLAG_APPLY, FLAG_FROM, false,
     "--apply cannot go with --from: stranded never changes a cluster based on a dump"},
    {FLAG_NAMESPACE, FLAG_ALL_NAMESPACES, false, "give either --namespace or --all-namespaces"},
};

int options_check(const struct options *options, const char *command, uint64_t accepted,
                  struct error *err)
{
    uint64_t given = options->given;
    for (size_t i = 0; flag_rows[i].name; i++)
        if (given & flag_rows[i].flag & ~accepted)
            return error_set(err, "%s does not take --%s; see stranded %s --help", command,
                             flag_rows[i].name, command);
    bool is_audit = given & FLAG_ACTIONS && options->format == format_find("csv");
    if (options->format && given & FLAG_SUMMARY)
        return error_set(err, "--summary is the top of the table; in JSON, it is the key summary");
    if (options->format && options->format != format_find("json") &&
        !(accepted & FLAG_REPORT_DIR) && !is_audit)
        return error_set(err, "%s prints only -o table or json", command);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (given & pairs[i].flag && (bool)(given & pairs[i].other) != pairs[i].needed)
            return error_set(err, "%s", pairs[i].complaint);
    if (given & FLAG_SAVED &&
        (!options->format ||
         given & (FLAG_SNAPSHOT | FLAG_NAMESPACE | VIEW_FLAGS | FLAG_FAIL_ON | FLAG_REPORT_DIR)))
        return error_set(err, "--saved prints a file as it is: give it only -o json, html, csv, "
                              "markdown or prometheus");
    if (given & FLAG_PLAN && (given & (FLAG_FILENAME | FLAG_FROM) || options->word_count > 1))
        return error_set(err, "--plan says what is to be done on the cluster, so it goes with no "
                              "target, -f or --from");
    if (texts_have(options->files, "-") && texts_have(options->from, "-"))
        return error_set(err, "-f and --from cannot both read standard input");
    return 0;
}

static void repeat_flag(char **text, const char *name, const char *value)
{
    scoped_text *word = value ? text_shell_word(value) : NULL;
    if (word)
        text_append(text, "", " --%s %s", name, word);
}

char *options_same_source(const struct options *options)
{
    char *text = text_format("%s", "");
    if (options->db) {
        repeat_flag(&text, "db", options->db);
    } else if (options->given & FLAG_FROM) {
        for_each (path, options->from)
            repeat_flag(&text, "from", *path);
        repeat_flag(&text, "now", options->now ? time_format(options->now).text : NULL);
        repeat_flag(&text, "config", options->config);
    } else {
        repeat_flag(&text, "kubeconfig", options->kubeconfig);
        repeat_flag(&text, "context", options->context);
    }
    return text;
}
