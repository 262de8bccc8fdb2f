/* --help, printed from the same tables that the command line is read by. */
#pragma once
#include "cli/command.h"

#include <stdio.h>

void help_command(const Command *command, const char *program);

/* `commands` ends with NULL. */
void help_overview(FILE *out, const Command *const *commands);
