/* `kuntur help` and --help, printed from the same tables that the command line is read by. */
#pragma once
#include "cli/command.h"

#include <stdio.h>

/* What the program is, and the lines that a newcomer types first. It has no `run`. */
extern const Command help_program;

/* The command's examples as lines, with their remarks in one column. The caller frees them. */
char *help_examples(const Command *command, const char *indent, const char *before_remark, const char *after_remark);

/* --help: everything, with every flag. */
void help_command(const Command *command, const char *program);

/* `kuntur help COMMAND`: the examples, the first paragraph and the usual flags. */
void help_command_briefly(const Command *command);

/* The commands in their groups: examples and a line for each group if `brief`, else a line for each command. */
void help_overview(FILE *out, bool brief);
