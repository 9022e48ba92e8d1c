/* The tables of commands and flags, as help and as a man page. */
#include "cli.h"

static const char purpose[] = "finds unused PVCs and stuck scale-outs in a Kubernetes cluster, "
                              "explains them, and cleans them up";
static const char exit_statuses[] =
    "0 done; 1 could not run, or an action failed; 2 bad arguments or configuration; 3 the scan "
    "was incomplete; 4 a finding reached --fail-on.";

static void print_flags(uint64_t accepted)
{
    for (const struct flag_row *row = flag_rows; row->name; row++) {
        scoped_text *label = text_format("  %c%c%c --%s %s", row->letter ? '-' : ' ',
                                         row->letter ? row->letter : ' ', row->letter ? ',' : ' ',
                                         row->name, text_or(row->value, ""));
        if (accepted & row->flag)
            terminal_field(label, 30, "%s", row->help);
    }
}

static void print_overview(void)
{
    terminal_print(PLAIN, 0, "stranded %s.", purpose);
    puts("\nUsage: stranded COMMAND [FLAGS]\n\nCommands:");
    for (const struct command *command = commands; command->name; command++) {
        scoped_text *label = text_format("  %s", command->name);
        terminal_field(label, 14, "%s", command->summary);
    }
    puts("\nExamples:");
    for (const struct command *command = commands; command->name; command++)
        printf("  %s\n", command->examples[0]);
    puts("\nFlags (stranded COMMAND --help has them all):");
    print_flags(COMMON_FLAGS | FLAG_FROM | FLAG_VERSION);
}

static void print_command(const struct command *command)
{
    terminal_print(PLAIN, 0, "%s.", command->summary);
    printf("\nUsage: stranded %s%s%s [FLAGS]\n\nExamples:\n", command->name,
           command->argument ? " " : "", text_or(command->argument, ""));
    for (size_t i = 0; i < COUNT_OF(command->examples) && command->examples[i]; i++)
        printf("  %s\n", command->examples[i]);
    puts("\nFlags:");
    print_flags(command->flags);
}

void help_print(const struct command *command)
{
    if (command)
        print_command(command);
    else
        print_overview();
    putchar('\n');
    terminal_print(PLAIN, 0, "Exit status: %s", exit_statuses);
}

/* A bare hyphen may be set as a dash, which cannot be pasted into a shell. */
static void roff(const char *format, const char *text)
{
    scoped_text *escaped = text_replace(text, "-", "\\-");
    printf(format, escaped);
}

static void describe_command(const struct command *command)
{
    roff(".TP\n\\fB%s\\fR", command->name);
    roff(" \\fI%s\\fR\n", text_or(command->argument, ""));
    roff("%s.\n", command->summary);
    scoped_text *own = NULL;
    for (const struct flag_row *row = flag_rows; row->name; row++)
        if (command->flags & row->flag & ~(uint64_t)COMMON_FLAGS)
            text_append(&own, ", ", "--%s", row->name);
    if (own)
        roff("It also takes %s.\n", own);
    puts(".IP\n.EX");
    for (size_t i = 0; i < COUNT_OF(command->examples) && command->examples[i]; i++)
        roff("%s\n", command->examples[i]);
    puts(".EE");
}

enum status command_manual(struct invocation *call, struct error *err)
{
    (void)call;
    (void)err;
    puts(".TH STRANDED 1 \"\" \"stranded " STRANDED_VERSION "\"\n.nh\n.ad l");
    roff(".SH NAME\nstranded \\- %s\n", purpose);
    puts(".SH SYNOPSIS\n\\fBstranded\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n.br\n\\fBkubectl "
         "stranded\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n.SH DESCRIPTION\nOnly \\fBclean\\fR and "
         "\\fBpurge\\fR with \\fB\\-\\-apply\\fR, and \\fBrestore\\fR, write to the cluster.\nThe "
         "data of a deleted PVC is kept in quarantine, for a week by default.\n.SH COMMANDS");
    for (const struct command *command = commands; command->name; command++)
        describe_command(command);
    puts(".SH FLAGS");
    for (const struct flag_row *row = flag_rows; row->name; row++) {
        printf(row->letter ? ".TP\n\\fB\\-%c\\fR, " : ".TP\n", row->letter);
        roff("\\fB\\-\\-%s\\fR", row->name);
        roff(" \\fI%s\\fR\n", text_or(row->value, ""));
        roff("%s\n", row->help);
    }
    roff(".SH EXIT STATUS\n%s\n", exit_statuses);
    puts(".SH SEE ALSO\nThe manual in \\fIshare/doc/stranded\\fR, under the same prefix as this "
         "page.");
    return STATUS_DONE;
}

enum status command_schema(struct invocation *call, struct error *err)
{
    (void)err;
    json_dumpf(pool_json(call->pool, policy_schema()), stdout, JSON_INDENT(2));
    putchar('\n');
    return STATUS_DONE;
}
