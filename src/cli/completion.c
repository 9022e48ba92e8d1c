/* The tables of commands and flags, as completion scripts. */
#include "cli.h"

static void print_bash(void)
{
    puts("_stranded() {\n"
         "    local word words= command= current=${COMP_WORDS[COMP_CWORD]}\n"
         "    local previous=${COMP_WORDS[COMP_CWORD-1]}\n"
         "    # Bash makes a word of the = in --flag=value.\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
         "    [[ $current == = ]] && current=\n"
         "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
         "        case $word in");
    for (const struct command *command = commands; command->name; command++)
        printf("        %s) command=$word; break ;;\n", command->name);
    puts("        esac\n    done\n    case $command in");
    scoped_text *names = NULL;
    for (const struct command *command = commands; command->name; command++) {
        text_append(&names, " ", "%s", command->name);
        printf("    %s) words='", command->name);
        for (const struct flag_row *row = flag_rows; row->name; row++)
            if (command->flags & row->flag)
                printf("--%s ", row->name);
        puts("' ;;");
    }
    printf("    *) words='%s' ;;\n    esac\n    case $previous in\n    completion) words='bash "
           "zsh' ;;\n",
           names);
    for (const struct flag_row *row = flag_rows; row->name; row++) {
        if (!row->value)
            continue;
        printf(row->letter ? "    -%c|" : "    ", row->letter);
        printf("--%s) words='%s' ;;\n", row->name, text_or(row->choices, ""));
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
         "complete -o default -F _stranded stranded");
}

static void print_zsh_flag(const struct flag_row *row, const char *spelling)
{
    bool takes_path = text_equal(row->value, "FILE") || text_equal(row->value, "PATH") ||
                      text_equal(row->value, "DIR");
    scoped_text *spec = text_format("*%s[%s]", spelling, row->help);
    if (row->choices)
        text_append(&spec, "", ":%s:(%s)", row->value, row->choices);
    else if (row->value)
        text_append(&spec, "", ":%s:%s", row->value, takes_path ? "_files" : " ");
    scoped_text *word = text_shell_word(spec);
    printf(" \\\n    %s", word);
}

static void print_zsh(void)
{
    puts("#compdef stranded\n\nlocal -a names=(");
    for (const struct command *command = commands; command->name; command++) {
        scoped_text *entry = text_format("%s:%s", command->name, command->summary);
        scoped_text *word = text_shell_word(entry);
        printf("    %s\n", word);
    }
    puts(")\nif ((CURRENT == 2)); then\n    _describe command names\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (const struct command *command = commands; command->name; command++) {
        printf("%s) _arguments '*:argument:(%s)'", command->name,
               command->run == command_completion ? "bash zsh" : "");
        for (const struct flag_row *row = flag_rows; row->name; row++) {
            scoped_text *name = text_format("--%s%s", row->name, row->value ? "=" : "");
            if (command->flags & row->flag)
                print_zsh_flag(row, name);
            if (command->flags & row->flag && row->letter)
                print_zsh_flag(row, (char[]){'-', row->letter, '\0'});
        }
        puts(" ;;");
    }
    puts("esac");
}

enum status command_completion(struct invocation *call, struct error *err)
{
    const char *shell = call->options->words[1];
    if (text_equal(shell, "bash"))
        print_bash();
    else if (text_equal(shell, "zsh"))
        print_zsh();
    else
        return wrong_call(err, "completion is for bash or zsh, not \"%s\"", shell);
    return STATUS_DONE;
}
