/* A job's arguments and environment, between HTCondor's syntaxes and vectors of strings.
 *
 * In the plain syntax (Args, Env) blanks part the arguments, semicolons part the variables, and nothing groups.
 * In the quoted syntax (Arguments, Environment) blanks part both, '...' groups, and '' within a group is one quote.
 * A submit file chooses the quoted syntax by putting the whole value in double quotes. */
#pragma once
#include "classad/ad.h"

/* The job's arguments without the program's name, from Arguments or else Args. NULL on error. */
GStrv job_arguments(const Ad *job, GError **error);

/* The job's NAME=value pairs, from Environment or else Env. NULL on error, which quotes none (job/secrets.h). */
GStrv job_environment(const Ad *job, GError **error);

/* Whether a submit file's value is in the quoted syntax. */
bool words_are_quoted(const char *value);

/* The value of a submit file's `arguments` or `environment`, in either syntax. NULL on error. */
GStrv words_read_arguments(const char *value, GError **error);
GStrv words_read_environment(const char *value, GError **error);

/* The words in the quoted syntax, as an ad holds them. The caller frees the result. */
char *words_join(const char *const *words);
