/* The table of submit commands. */
#pragma once
#include "submit/draft.h"

typedef struct SubmitCommand SubmitCommand;

/* Reads a command, and any that go with it, and sets their attributes in the draft. It runs whether or not the
 * command is given, so that it can set a default. */
typedef void Setter(Draft *draft, const SubmitCommand *command);

struct SubmitCommand {
    const char *name;
    const char *attribute; /* what a general setter sets; HTCondor takes it as another name for the command */
    Setter *set;           /* NULL where the setter above it reads this command too */
    const char *instead;   /* for the warning: what happens to a job that asks for this; NULL if the pool obeys it */
    const char *harmless;  /* the values, in lower case, that ask for what happens anyway and get no warning */
    const char *aliases;
    const char *help;    /* with Markdown's `code`, and its links to the pages of docs/ */
    const char *section; /* of the manual, if one begins with this row */
};

/* In the order in which they are applied; a command without a name ends them. Where two set the same attribute, the
 * later one reads the earlier one too, so that it is applied again whenever that one is. */
extern const SubmitCommand submit_commands[];

/* The command that has this spelling; NULL if none has. */
const SubmitCommand *submit_command_find(Name spelling);

/* A command's spellings, its own name first; a zeroed name ends them. */
const Name *submit_command_spellings(const SubmitCommand *command);
