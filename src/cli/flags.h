/* Reads a command's tables of flags, for the parser, the help and the manual. */
#pragma once
#include "cli/command.h"

/*     for (FlagWalk walk = {.command = command}; flags_next(&walk);)
 *         ... walk.flag ... */
typedef struct {
    const Command *command;
    const Flag *flag;
    size_t next_table;
} FlagWalk;

bool flags_next(FlagWalk *walk);

/* The flag's whole name after the dashes. The caller frees it. */
char *flag_spell(const Flag *flag, const char *dashes);

/* Whether a suffix may follow it, as in -af:jh. */
bool flag_takes_options(const Flag *flag);

/* The words that follow it: "FORMAT ATTR", or "". */
const char *flag_values(const Flag *flag);

/* For a flag with a line of help, all its spellings and its values: "-long, -l FILE". The caller frees it. */
char *flag_label(const Command *command, const Flag *flag);
