/* Finds and reads all that makes up the configuration: the main file, the local folders and files, and the _CONDOR_
 * variables. Nothing here checks a value, so that `config_val` can show a wrong one. */
#pragma once
#include "config/macro.h"

typedef struct {
    MacroTable *macros;
    GPtrArray *files;    /* the names of the files read, in order, without those that they include */
    GPtrArray *warnings; /* sentences from `warning` and `use` lines */
    GPtrArray *errors;   /* borrowed; if it is set, reading goes on past a mistake, whose message is added */
    unsigned forgiven;
} Sources;

/* Only the predefined macros. Borrows the list of prefixes, such as SCHEDD, which must not be empty. */
Sources *sources_new(const char *const *subsystems);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* With no `main_file`, looks for one in the usual places. */
bool sources_read(Sources *sources, const char *main_file, GError **error);

/* Reads a text, which messages call `name`. */
bool sources_read_text(Sources *sources, const char *text, const char *name, GError **error);

/* Whether reading may go on past the error. If so, it is moved to `errors`. */
bool sources_forgive(Sources *sources, GError **error);
