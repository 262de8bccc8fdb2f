/* A command line, read by HTCondor's rules and the command's tables of flags:
 *
 *     for (Arg arg; args_next(args, &arg);)
 *         switch (arg.id) { case ARG_WORD: ...; case FLAG_LIMIT: ... }
 *
 * Unknown flags, missing values and --help are dealt with before the command runs. */
#pragma once
#include "cli/command.h"

#include <stdint.h>

enum { ARG_WORD = 0 };

typedef struct {
    int id;           /* a Flag's, or ARG_WORD for a word that belongs to no flag */
    const char *text; /* the word, or the flag as it was typed */
    char **values;    /* the words that the flag took */
    int count;
    const char *options; /* what followed the flag's colon, else "" */
} Arg;

/* Borrows the words. `program` is the command as the user called it. NULL on error. */
Args *args_parse(const Command *command, const char *program, char **words, GError **error);
void args_free(Args *args);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Args, args_free)

/* "condor_q" or "kuntur q" */
const char *args_program(const Args *args);
/* Whether that is one of HTCondor's names, which keep HTCondor's output. */
bool args_as_htcondor(const Args *args);
bool args_want_help(const Args *args);
bool args_next(Args *args, Arg *arg);

typedef struct {
    const char *name;
    bool (*run)(Args *args, GError **error);
} Verb;

/* Runs the verb that the first word names, and returns the exit status. The table ends with a zeroed verb. */
int args_run_verb(Args *args, const Verb *verbs, GError **error);

/* Fails if any argument is left: for a command that takes none. */
bool args_end(Args *args, GError **error);

/* The same, but for the one flag, which may be left. */
bool args_end_with_flag(Args *args, int id, bool *given, GError **error);

/* Fails because the command has no use for this word. */
bool arg_refuse(const Arg *arg, GError **error);

/* Reads one of a flag's values as a number no smaller than `least`. */
bool arg_int(const Arg *arg, int index, int64_t least, int64_t *result, GError **error);
bool arg_real(const Arg *arg, int index, double least, double *result, GError **error);
