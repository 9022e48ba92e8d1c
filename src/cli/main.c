#include "commands.h"
#include "field.h"
#include "help.h"
#include "intake.h"
#include "log.h"
#include "memory_hooks.h"
#include "policy.h"
#include "stop.h"
#include "text.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { REPORT_FLAGS = COMMON_FLAGS | FLAG_FAIL_ON | FLAG_REPORT_DIR | FLAG_REPORT_KEEP };

const struct command commands[] = {
    {"scan",
     NULL,
     "List the cluster, store a snapshot, and name what is stranded or stuck",
     {"stranded scan", "stranded scan -n team-a -o json --fail-on warning",
      "stranded scan --from dumps/ --now 2026-01-02T03:04:05Z --db history.db"},
     command_scan,
     REPORT_FLAGS | FLAG_FROM | FLAG_NOW,
     true},
    {"report",
     NULL,
     "Print a stored snapshot's result again; needs no cluster",
     {"stranded report -o html > report.html",
      "stranded report --db history.db --snapshot 7 -o json"},
     command_report,
     REPORT_FLAGS | FLAG_SNAPSHOT | FLAG_SAVED,
     false},
    {"explain",
     "NAMESPACE/CLAIM",
     "Say why a claim has its verdict, and what happens next",
     {"stranded explain team-a/lab-workspace",
      "stranded explain -n team-a lab-workspace --from dumps/"},
     command_explain,
     COMMON_FLAGS | FLAG_SNAPSHOT | FLAG_FROM | FLAG_NOW,
     false},
    {"history",
     NULL,
     "List the snapshots, what changed between them, and every action taken",
     {"stranded history", "stranded history -n team-a --limit 100"},
     command_history,
     COMMON_FLAGS | FLAG_LIMIT,
     false},
    {"check",
     NULL,
     "Say whether the objects of a file would run, before they are created",
     {"stranded check -f notebook.yaml",
      "helm template ./chart | stranded check -n team-a -f - --from dump.json"},
     command_check,
     COMMON_FLAGS | FLAG_FILENAME | FLAG_FAIL_ON | FLAG_FROM | FLAG_NOW,
     false},
    {"doctor",
     NULL,
     "Check the connection, permissions, database and configuration",
     {"stranded doctor", "stranded doctor --rbac scan | kubectl --context admin apply -f -"},
     command_doctor,
     COMMON_FLAGS | FLAG_RBAC,
     false},
    {"clean",
     "[pvc/NAME | sts/NAME | pod/NAME]...",
     "Scan, and print the plan for a cleanup; with --apply, carry it out",
     {"stranded clean", "stranded clean --apply",
      "stranded clean --apply -n team-a pvc/lab-workspace sts/db"},
     command_clean,
     REPORT_FLAGS | FLAG_APPLY | FLAG_DRY_RUN | FLAG_FROM | FLAG_NOW,
     true},
    {"restore",
     "[NAMESPACE/CLAIM]",
     "Bring a quarantined volume back, or list the quarantine",
     {"stranded restore", "stranded restore team-a/lab-workspace --as lab-recovered"},
     command_restore,
     COMMON_FLAGS | FLAG_AS | FLAG_VOLUME,
     false},
    {"completion",
     "SHELL",
     "Print the completion script for bash or zsh",
     {"stranded completion bash"},
     command_completion,
     FLAG_HELP,
     false},
    {"manual",
     NULL,
     "Print the man page",
     {"stranded manual | man -l -"},
     command_manual,
     FLAG_HELP,
     false},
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

static enum status invoke(const struct command *command, const struct options *options,
                          struct error *err)
{
    scoped_json *policy = policy_load(options->config, err);
    scoped_catalogue catalogue = {0};
    if (!policy || catalogue_load(&catalogue, field(policy, "platforms"), err) < 0)
        return STATUS_WRONG_CALL;
    struct invocation call = {.command = command,
                              .options = options,
                              .policy = policy,
                              .catalogue = &catalogue,
                              .db = db_open_private(err)};
    if (!call.db)
        return STATUS_FAILED;
    call.db_path = options->db ? text_format("%s", options->db) : NULL;
    intake_prepare(call.db);
    enum status status = command->run(&call, err);
    connection_close(&call.connection);
    db_close(&call.db);
    free(call.db_path);
    return status;
}

static enum status dispatch(const struct options *options, struct error *err)
{
    if (options->given & FLAG_VERSION) {
        puts("stranded " STRANDED_VERSION);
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
    return invoke(command, options, err);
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
    signal(SIGPIPE, SIG_IGN);
    stop_listen();
    memory_start_libraries();

    struct error err = {0};
    scoped_options options = {0};
    enum status status = options_parse(&options, count, arguments, &err) < 0
                             ? STATUS_WRONG_CALL
                             : dispatch(&options, &err);
    int output_error = flush_output();
    if (status == STATUS_FAILED || status == STATUS_WRONG_CALL)
        log_message("%s", err.message);
    /* A reader that has seen enough, such as head, needs no message, unless it missed an action. */
    if (output_error && options.given & FLAG_APPLY)
        log_message("writing the output: %s; stranded history lists what was done",
                    strerror(output_error));
    else if (output_error && output_error != EPIPE)
        log_message("writing the output: %s", strerror(output_error));
    curl_global_cleanup();
    stop_if_requested();
    return (int)(output_error ? STATUS_FAILED : status);
}
