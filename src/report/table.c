/* A result, for people. */
#include "embedded.h"
#include "terminal.h"

enum { DETAIL_INDENT = 4, WIDEST_NAME = 56, STRANDED_COLUMNS_WIDTH = 52, KEPT_COLUMNS_WIDTH = 33 };

/* Made with a pod's service account, so its reader has a log, and not the database. */
static bool is_of_job(const struct snapshot *snapshot)
{
    return snapshot->source == SOURCE_CLUSTER && !snapshot->coverage.origin.context;
}

static void print_list(enum style style, const char *heading, struct texts texts)
{
    if (texts.count > 0)
        terminal_heading(style, heading);
    for_each (text, texts)
        terminal_field("  -", DETAIL_INDENT, "%s", *text);
}

static void print_gaps(const struct snapshot *snapshot)
{
    scoped_pool pool = {0};
    struct texts errors = coverage_errors(&pool, &snapshot->coverage);
    scoped_text *skipped = texts_join(coverage_skipped_rules(&pool, &snapshot->coverage), ", ");
    print_list(snapshot->complete ? YELLOW : RED, "NOT CHECKED", errors);
    if (errors.count > 0 && *skipped)
        terminal_field("  -", DETAIL_INDENT, "rules skipped for that reason: %s", skipped);
}

/* A name that does not fit gets a line of its own, since it must stay whole to be copied. */
static void print_row(enum style style, const char *name, const char *columns, int name_width)
{
    if ((int)strlen(name) > name_width) {
        terminal_line(style, "  %s", name);
        name = "";
    }
    if (name_width < 0 && (int)strlen(columns) + DETAIL_INDENT <= terminal_width())
        terminal_line(style, "%*s%s", DETAIL_INDENT, "", columns);
    else if (name_width < 0)
        terminal_print(style, DETAIL_INDENT, "%s", columns);
    else
        terminal_line(style, "  %-*s  %s", name_width, name, columns);
}

/* Only a stranded claim has the last two columns. */
#define STRANDED_COLUMNS "%-8s  %-11s  %9s  %-6s  %.10s"
#define KEPT_COLUMNS "%-9s  %-11s  %9s"

static void print_volumes(struct db *db, const char *heading, const char *section)
{
    bool stranded = text_equal(section, "stranded");
    const char *format = stranded ? STRANDED_COLUMNS : KEPT_COLUMNS;
    int64_t limit = terminal_row_limit();
    int64_t total = 0;
    int room = terminal_width() - (stranded ? STRANDED_COLUMNS_WIDTH : KEPT_COLUMNS_WIDTH) - 4;
    int name_width = (int)strlen("PVC");
    for_each_row (row, db, sql_report_section, ARG(section, section), ARG(limit, limit)) {
        const char *name =
            phrase_name(row->pool, row_text(row, "namespace"), row_text(row, "name"));
        int width = (int)strlen(name);
        if (width > name_width && width <= room && width <= WIDEST_NAME)
            name_width = width;
        total = row_number(row, "total");
    }
    if (total == 0)
        return;
    name_width = name_width > room ? -1 : name_width;

    scoped_text *header = text_format(format, "STATE", "CLASS", "SIZE", "UNUSED", "DUE");
    terminal_heading(BOLD, heading);
    print_row(DIM, "PVC", header, name_width);
    for_each_row (row, db, sql_report_section, ARG(section, section), ARG(limit, limit)) {
        const struct result_claim *volume = FROM_ROW(result_claim, row);
        const struct claim *claim = &volume->claim;
        const char *name = phrase_name(row->pool, claim->meta.namespace, claim->meta.name);
        scoped_text *columns =
            text_format(format, claim_state_names[claim->state], claim_class_names[claim->class],
                        phrase_size(claim->bytes).text,
                        duration_format(volume->countdown.idle_seconds.value).text,
                        volume->due_at ? time_format(volume->due_at).text : "-");
        print_row(PLAIN, name, columns, name_width);
        scoped_text *facts = text_format("stage %s", stage_names[volume->stage]);
        if (!volume->due_at && volume->held_by)
            text_append(&facts, ", ", "as %s", phrase_held_by(volume->held_by));
        if (claim->contact)
            text_append(&facts, "; ", "contact %s", claim->contact);
        if (volume->last_used_at)
            text_append(&facts, "; ", "last used %.10s", time_format(volume->last_used_at).text);
        if (volume->monthly_cost)
            text_append(&facts, "; ", "%.2f a month", json_number_value(volume->monthly_cost));
        terminal_print(PLAIN, DETAIL_INDENT, "%s", facts);
        terminal_print(DIM, DETAIL_INDENT, "%s", claim->reason);
    }
    terminal_rest(total, limit);
}

#define GROUP_COLUMNS "%11s  %11s  %11s  %11s  %11s  %s"

static void print_groups(const struct result *result)
{
    if (!result->grouped_by)
        return;
    scoped_pool pool = {0};
    int width = terminal_width() - STRANDED_COLUMNS_WIDTH - 32;
    width = width < 16 ? -1 : width > 32 ? 32 : width;
    terminal_heading(BOLD, pool_format(&pool, "BY %s", result->grouped_by));
    print_row(DIM, "GROUP",
              pool_format(&pool, GROUP_COLUMNS, "STRANDED", "IDLE", "RELEASED", "QUARANTINED",
                          "OTHER", "COST"),
              width);
    for_each (group, result->groups) {
        const struct total *totals = group->totals;
        struct total all = {.known = true};
        struct total other = {.known = true};
        double cost = 0;
        for (size_t i = 0; i < TOTAL_FREED; i++) {
            all.volumes += totals[i].volumes;
            other.volumes += i >= TOTAL_SNAPSHOTS ? totals[i].volumes : 0;
            other.bytes +=
                i >= TOTAL_SNAPSHOTS ? time_earlier(totals[i].bytes, INT64_MAX - other.bytes) : 0;
            all.priced_volumes += totals[i].priced_volumes;
            cost += json_number_value(totals[i].monthly_cost);
        }
        all.monthly_cost = all.priced_volumes ? pool_json(&pool, json_real(cost)) : NULL;
        print_row(PLAIN, text_or(group->key, "(none)"),
                  pool_format(&pool, GROUP_COLUMNS, phrase_total(&totals[TOTAL_STRANDED]).text,
                              phrase_total(&totals[TOTAL_IDLE]).text,
                              phrase_total(&totals[TOTAL_RELEASED]).text,
                              phrase_total(&totals[TOTAL_QUARANTINED]).text,
                              phrase_total(&other).text, text_or(phrase_cost(&pool, &all), "-")),
                  width);
    }
}

static void print_mail(const struct result *result)
{
    if (result->letters.count > 0 || result->without_contact.count > 0)
        terminal_heading(BOLD, "MAIL");
    for_each (letter, result->letters)
        terminal_print(letter->outcome == LETTER_FAILED ? RED : PLAIN, 2,
                       "%s: %s (warnings: %zu, deletions: %zu)%s%s", letter->to,
                       letter->outcome == LETTER_PLANNED ? "would be mailed"
                                                         : letter_outcome_names[letter->outcome],
                       letter->warned.count, letter->deleted.count,
                       letter->problem   ? ": "
                       : letter->instead ? ", to the fallback "
                                         : "",
                       text_or(letter->problem, text_or(letter->instead, "")));
    for_each (name, result->without_contact)
        terminal_print(YELLOW, 2, "%s has no contact who can be mailed", *name);
}

static void print_next_steps(const struct result *result, const char *same_source)
{
    scoped_pool pool = {0};
    const struct row *largest =
        db_row(&pool, result->db, sql_report_section, ARG(section, "stranded"), ARG(limit, 1));
    terminal_heading(BOLD, "NEXT");
    if (!result->snapshot.complete)
        terminal_print(PLAIN, 2, "Fix what is listed under NOT CHECKED, and scan again.");
    bool in_job = is_of_job(&result->snapshot);
    bool unsearched = result->snapshot.coverage.unsearched_kinds > 0;
    bool has_unknown = row_flag(db_row(&pool, result->db, sql_report_has_unknown), "found");
    if (result->snapshot.source == SOURCE_DUMP && unsearched) {
        terminal_print(
            PLAIN, 2,
            "Add what the dump lacks, as the notes and the reasons above say, and scan again.");
    } else if (unsearched) {
        terminal_print(PLAIN, 2,
                       "Allow it to list the kinds under NOTES. This prints the RBAC to apply:");
        terminal_line(PLAIN, "    %s doctor --rbac scan", in_job ? "cronjob/ask" : "stranded");
    }
    if (has_unknown && result->snapshot.complete)
        terminal_print(PLAIN, 2,
                       "Some PVCs are unknown. Mend what their reasons name, and scan again.");
    if (largest->found) {
        scoped_text *word = text_shell_word(
            phrase_name(&pool, row_text(largest, "namespace"), row_text(largest, "name")));
        terminal_print(PLAIN, 2, "See the evidence for a PVC, and how to keep it:");
        terminal_line(PLAIN, "    %s explain %s%s", in_job ? "cronjob/ask" : "stranded", word,
                      in_job ? "" : same_source);
        if (in_job)
            terminal_print(DIM, 4,
                           "If the CronJob is not stranded/stranded, put -n and --cronjob first.");
        terminal_print(PLAIN, 2,
                       "stranded clean shows what a cleanup would do, and changes nothing. "
                       "stranded forecast shows the coming weeks.");
    } else if (result->summary.worst > SEVERITY_INFO) {
        terminal_print(PLAIN, 2, "Follow the advice above, and scan again.");
    } else if (result->snapshot.complete && !unsearched && !has_unknown) {
        terminal_print(PLAIN, 2, "Nothing to do. Scan regularly: each scan adds to what is known.");
    }
}

void report_table(const struct result *result, const char *same_source)
{
    (result->grouped_by ? print_overview : report_summary)(result);
    print_gaps(&result->snapshot);
    print_groups(result);
    if (result->grouped_by)
        return;
    print_actions(result->actions, false);
    print_problems(result, false, terminal_row_limit());
    print_volumes(result->db, "STRANDED VOLUMES", "stranded");
    print_volumes(result->db, "UNKNOWN: these could not be checked, and are not deleted",
                  "unknown");
    print_volumes(result->db, "KEPT: no pod uses these, but they are wanted or new", "kept");
    print_problems(result, true, terminal_row_limit());
    print_list(BOLD, "NOTES", result->snapshot.coverage.notes);
    print_next_steps(result, same_source);
}

void report_why_table(const struct result *result)
{
    int depth = 0;
    scoped_pool pool = {0};
    const char *answer = result->summary.worst ? "something is in its way"
                         : !result->snapshot.complete
                             ? "no obstacle seen, but a list that it needs is missing"
                         : row_flag(db_row(&pool, result->db, sql_why_runs), "runs")
                             ? "healthy"
                             : "no obstacle seen, but it runs no pod now";
    for_each_row (link, result->db, sql_why_chain) {
        if (depth == 0)
            terminal_print(BOLD, 0, "%s %s/%s: %s", row_text(link, "kind"),
                           result->namespaces.items[0], row_text(link, "name"), answer);
        depth++;
        terminal_print(PLAIN, 2 * depth, "%s %s: %s", row_text(link, "kind"),
                       row_text(link, "name"), row_text(link, "state"));
    }
    print_problems(result, false, INT64_MAX);
    print_problems(result, true, INT64_MAX);
    print_gaps(&result->snapshot);
}

void report_check_table(const struct result *result)
{
    scoped_pool pool = {0};
    const struct coverage *coverage = &result->snapshot.coverage;
    long long count = (long long)json_array_size(coverage->checked);
    enum severity worst = result->summary.worst;
    const char *answer = worst >= SEVERITY_WARNING ? "not everything would work"
                         : worst || coverage_errors(&pool, coverage).count > 0
                             ? "no obstacle found, but see below"
                             : "no obstacle found";
    terminal_print(BOLD, 0, "%lld object%s checked against %s: %s", count, text_plural(count),
                   text_or(coverage->origin.server, "a dump"), answer);
    terminal_print(
        DIM, 0,
        "Quotas, LimitRanges, PriorityClasses and templates count, and for StatefulSets, "
        "Deployments and Notebooks the room on any nodes that are seen. Webhooks do not.");
    print_gaps(&result->snapshot);
    print_problems(result, false, INT64_MAX);
    print_problems(result, true, INT64_MAX);
    print_list(BOLD, "NOTES", coverage->notes);
}

void report_cleanup_table(const struct result *result, bool applied)
{
    const struct snapshot *snapshot = &result->snapshot;
    int64_t acted = print_action_totals(result->actions, applied);
    report_summary(result);
    print_gaps(snapshot);
    print_actions(result->actions, false);
    print_mail(result);
    print_actions(result->actions, true);
    print_problems(result, false, terminal_row_limit());
    print_volumes(result->db, "STRANDED VOLUMES", "stranded");
    print_list(BOLD, "NOTES", snapshot->coverage.notes);
    if (acted > 0)
        print_freed(result->actions, applied);
    if (applied || acted == 0)
        return;
    terminal_heading(BOLD, "NEXT");
    terminal_print(PLAIN, 2, "Nothing was changed. %s",
                   snapshot->source == SOURCE_DUMP
                       ? "On a cluster, clean --apply carries out such a plan."
                   : is_of_job(snapshot) ? "The CronJob's mode apply carries out such a plan."
                                         : "Add --apply to carry out this plan.");
}
