#include "cli.h"
#include "embedded.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { REPORT_FLAGS = COMMON_FLAGS | FLAG_FAIL_ON | FLAG_REPORT_DIR | FLAG_REPORT_KEEP };

const struct command commands[] = {
    {.name = "scan",
     .summary = "Find unused PVCs and stuck workloads, and store the result; changes nothing",
     .examples = {"stranded scan", "stranded scan -n team-a -o json --fail-on warning",
                  "stranded scan --from dumps/ --now 2026-01-02T03:04:05Z --db history.db"},
     .run = command_scan,
     .flags = REPORT_FLAGS | VIEW_FLAGS | FLAG_FROM | FLAG_NOW,
     .notifies = true},
    {.name = "report",
     .summary = "Print the result of an earlier scan; needs no cluster",
     .examples = {"stranded report -o html > report.html",
                  "stranded report --db history.db --snapshot 7 -o json"},
     .run = command_report,
     .flags = REPORT_FLAGS | VIEW_FLAGS | FLAG_SNAPSHOT | FLAG_SAVED},
    {.name = "forecast",
     .summary = "Show what a policy would warn, delete and purge on each day; changes nothing",
     .examples = {"stranded forecast", "stranded forecast --days 90 --config new.yaml"},
     .run = command_forecast,
     .flags = COMMON_FLAGS | FLAG_DAYS | FLAG_FROM | FLAG_NOW},
    {.name = "explain",
     .argument = "NAMESPACE/PVC",
     .summary = "Show why a PVC counts as used or unused, and what happens to it next",
     .examples = {"stranded explain team-a/lab-workspace",
                  "stranded explain -n team-a lab-workspace --from dumps/"},
     .run = command_explain,
     .flags = COMMON_FLAGS | FLAG_SNAPSHOT | FLAG_FROM | FLAG_NOW},
    {.name = "why",
     .argument = "KIND/NAME",
     .summary = "Show what keeps a workload, workspace, pod or PVC from running now",
     .examples = {"stranded why -n team-a sts/db", "stranded why -n team-a notebook/lab -o json"},
     .run = command_why,
     .flags = COMMON_FLAGS | FLAG_FAIL_ON | FLAG_FROM | FLAG_NOW},
    {.name = "history",
     .summary = "List earlier scans, what changed between them, and every action taken",
     .examples = {"stranded history", "stranded history -n team-a --limit 100",
                  "stranded history --actions --since 2026-01-01 -o csv"},
     .run = command_history,
     .flags = COMMON_FLAGS | FLAG_LIMIT | FLAG_ACTIONS | FLAG_SINCE},
    {.name = "check",
     .argument = "[sts|deploy/NAME]",
     .summary = "Check whether the objects in a file, or more replicas, would run",
     .examples = {"stranded check -n team-a sts/db --replicas 9", "stranded check -f notebook.yaml",
                  "helm template ./chart | stranded check -n team-a -f - --from dump.json"},
     .run = command_check,
     .flags = COMMON_FLAGS | FLAG_FILENAME | FLAG_REPLICAS | FLAG_FAIL_ON | FLAG_FROM | FLAG_NOW},
    {.name = "doctor",
     .summary = "Check the connection, permissions, database and configuration",
     .examples = {"stranded doctor",
                  "stranded doctor --rbac scan | kubectl --context admin apply -f -"},
     .run = command_doctor,
     .flags = COMMON_FLAGS | FLAG_RBAC},
    {.name = "clean",
     .argument = "[pvc|pv|sts|deploy|pod/NAME]...",
     .summary = "Show which PVCs would be deleted and which scale-outs reverted; --apply does it",
     .examples = {"stranded clean", "stranded clean --apply --plan plan.json",
                  "stranded clean --apply -f reviewed.csv",
                  "stranded clean --apply -n team-a pvc/lab-workspace sts/db"},
     .run = command_clean,
     .flags = REPORT_FLAGS | FLAG_APPLY | FLAG_DRY_RUN | FLAG_FROM | FLAG_NOW | FLAG_FILENAME |
              FLAG_PLAN | FLAG_OVERRIDE,
     .notifies = true,
     .mails = true,
     .plans = true},
    {.name = "retire",
     .argument = "[pvc|ns|HOLDER/NAME]...",
     .summary = "Give notice that PVCs will be deleted, even if stopped workloads name them; needs "
                "--apply",
     .examples = {"stranded retire -n team-a notebook/lab",
                  "stranded retire --apply --notice 30d ns/class-2026",
                  "stranded retire --apply --contacts leavers.txt"},
     .run = command_retire,
     .flags = COMMON_FLAGS | FLAG_APPLY | FLAG_DRY_RUN | FLAG_FROM | FLAG_NOW | FLAG_FILENAME |
              FLAG_OVERRIDE | FLAG_NOTICE | FLAG_CONTACTS,
     .mails = true,
     .plans = true},
    {.name = "purge",
     .argument = "NAMESPACE/PVC | pv/NAME ...",
     .summary =
         "Delete a quarantined PV and its archive now, if nothing refers to them; needs --apply",
     .examples = {"stranded purge team-a/lab-workspace", "stranded purge --apply pv/pvc-0b7a"},
     .run = command_purge,
     .flags = COMMON_FLAGS | FLAG_APPLY | FLAG_DRY_RUN | FLAG_FROM | FLAG_NOW,
     .plans = true},
    {.name = "restore",
     .argument = "[NAMESPACE/PVC]",
     .summary = "Bring back a deleted PVC with its data, or list what is in quarantine or archived",
     .examples = {"stranded restore", "stranded restore team-a/lab-workspace --as lab-recovered",
                  "stranded restore team-a/media --volume pvc-0b7a"},
     .run = command_restore,
     .flags = COMMON_FLAGS | FLAG_AS | FLAG_VOLUME},
    {.name = "manifests",
     .summary = "Print what installs the CronJob, with the policy of --config",
     .examples = {"stranded manifests --image registry.example.com/stranded | kubectl apply -f -",
                  "stranded manifests --image registry.example.com/stranded --mode apply --config "
                  "policy.yaml"},
     .run = command_manifests,
     .flags = FLAG_HELP | FLAG_MODE | FLAG_IMAGE | FLAG_CONFIG},
    {.name = "completion",
     .argument = "SHELL",
     .summary = "Print the completion script for bash or zsh",
     .examples = {"stranded completion bash"},
     .run = command_completion,
     .flags = FLAG_HELP},
    {.name = "schema",
     .summary = "Print the JSON Schema of the configuration file",
     .examples = {"stranded schema"},
     .run = command_schema,
     .flags = FLAG_HELP},
    {.name = "manual",
     .summary = "Print the man page",
     .examples = {"stranded manual | man -l -"},
     .run = command_manual,
     .flags = FLAG_HELP},
    {0},
};

static const struct command *find_command(const char *name, struct error *err)
{
    scoped_text *names = NULL;
    for (size_t i = 0; commands[i].name; i++) {
        if (text_equal(name, commands[i].name))
            return &commands[i];
        text_append(&names, ", ", "%s", commands[i].name);
    }
    if (name)
        error_write(err, "unknown command \"%s\"; the commands are %s", name, names);
    else
        error_write(err, "name a command: %s; see stranded --help", names);
    return NULL;
}

static int check_call(const struct command *command, const struct options *options,
                      struct error *err)
{
    int wanted = 1 + (command->argument != NULL);
    if (options->word_count > wanted && !text_ends_with(command->argument, "..."))
        return error_set(err, "unexpected argument \"%s\"; see stranded %s --help",
                         options->words[wanted], command->name);
    if (options->word_count < wanted && !text_starts_with(command->argument, "["))
        return error_set(err, "%s needs %s", command->name, command->argument);
    return options_check(options, command->name, command->flags, err);
}

/* Gives 0, or the errno with which standard output failed. */
static int flush_output(void)
{
    /* The errno of an earlier write is long gone, so one more is tried. */
    if (ferror(stdout))
        putchar('\n');
    return fflush(stdout) != 0 ? errno : ferror(stdout) ? EIO : 0;
}

/* A run that finds the disk full frees what it can, and starts again unless it has acted or read
 * its input. */
static enum status run_with_room(const struct invocation *settings, struct error *err)
{
    const struct options *options = settings->options;
    bool reads_stdin = texts_have(options->from, "-") || texts_have(options->files, "-") ||
                       text_equal(options->contacts, "-") || text_equal(options->plan, "-");
    for (int attempt = 0;; attempt++) {
        struct invocation call = *settings;
        if (open_working_database(&call, err) < 0)
            return STATUS_FAILED;
        enum status status = call.command->run(&call, err);
        bool full = status == STATUS_FAILED && call.db_path && call.scanning && !call.published &&
                    db_ran_out_of_room(call.db);
        connection_close(&call.connection);
        db_close(&call.db);
        if (call.compact && status != STATUS_FAILED)
            history_compact(call.db_path);
        if (!full || !room_make(&call, attempt, err) || reads_stdin)
            return status;
    }
}

static enum status invoke(struct pool *pool, const struct command *command,
                          const struct options *options, struct error *err)
{
    scoped_catalogue catalogue = {0};
    struct invocation call = {.pool = pool,
                              .command = command,
                              .options = options,
                              .catalogue = &catalogue,
                              .db_path = options->db};
    call.policy = policy_load(pool, options->config, err);
    if (!call.policy || catalogue_load(&catalogue, call.policy, err) < 0)
        return STATUS_WRONG_CALL;
    if (rules_check_disabled(call.policy, err) < 0) {
        error_prepend(err, "configuration %s", options->config);
        return STATUS_WRONG_CALL;
    }
    return run_with_room(&call, err);
}

static enum status dispatch(struct pool *pool, const struct options *options, struct error *err)
{
    if (options->given & FLAG_VERSION) {
        printf("stranded " STRANDED_VERSION " (commit %.12s)\n",
               text_or(text_equal(file_commit, "\n") ? NULL : file_commit, "unknown"));
        return STATUS_DONE;
    }
    bool help_word = text_equal(options->words[0], "help");
    bool help = help_word || options->given & FLAG_HELP;
    const char *name = options->words[help_word];
    const struct command *command = find_command(name, err);
    if (help && (command || !name)) {
        help_print(command);
        return STATUS_DONE;
    }
    if (!command || check_call(command, options, err) < 0)
        return STATUS_WRONG_CALL;
    return invoke(pool, command, options, err);
}

/* Otherwise a socket or a file would get the number of a closed stream, and with it the output. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **arguments)
{
    reserve_standard_streams();
    static char output_buffer[64 << 10]; /* a large report is tens of megabytes */
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    signal(SIGPIPE, SIG_IGN);
    stop_listen();
    memory_start_libraries();

    struct error err = {0};
    scoped_pool pool = {0};
    struct ask ask;
    int asked = ask_begin(&ask, &err);
    if (asked < 0)
        log_message("%s", err.message);
    if (asked != 0)
        return asked < 0 ? STATUS_FAILED : STATUS_DONE;
    struct options options;
    enum status status = options_parse(&pool, &options, count, arguments, &err) < 0
                             ? STATUS_WRONG_CALL
                             : dispatch(&pool, &options, &err);
    int output_error = flush_output();
    if (status == STATUS_FAILED || status == STATUS_WRONG_CALL)
        log_message("%s", err.message);
    /* A reader that has seen enough, such as head, needs no message, unless it missed an action. */
    if (output_error && options.given & FLAG_APPLY)
        log_message("writing the output: %s; stranded history lists what was done",
                    strerror(output_error));
    else if (output_error && output_error != EPIPE)
        log_message("writing the output: %s", strerror(output_error));
    if (ask_end(&ask, output_error || status == STATUS_FAILED || status == STATUS_WRONG_CALL,
                &err) < 0) {
        log_message("%s", err.message);
        status = STATUS_FAILED;
    }
    curl_global_cleanup();
    stop_if_requested();
    return (int)(output_error ? STATUS_FAILED : status);
}
