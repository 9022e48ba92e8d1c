/* What the program says about itself, all made from the tables of commands and flags. */
#pragma once

#include "commands.h"

/* NULL gives the overview. */
void help_print(const struct command *command);

command_function command_manual, command_completion;
