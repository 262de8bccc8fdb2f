/* The configuration: HTCondor's files and _CONDOR_ variables, over the defaults in the table of settings. */
#pragma once
#include "classad/expr.h"
#include "config/macro.h"

typedef struct Config Config;

/* Which program reads. It decides which prefixed names (SCHEDD.X, STARTD.X) apply. */
typedef enum { READER_TOOL, READER_SUBMIT, READER_SERVER, READER_WORKER } Reader;

/* Finds and reads the files. NULL on error. */
Config *config_load(Reader reader, GError **error);

/* The same, and then a file that overrides them and the variables. */
Config *config_load_under(Reader reader, const char *last_file, GError **error);

/* Reads the text and no file or variable, so that a test need not touch its environment. NULL on error. */
Config *config_from_text(Reader reader, const char *text, GError **error);

/* Reads on past mistakes, and adds a sentence (to g_free) to `errors` for each of them and for each misspelt setting,
 * and to `warnings` for the rest of config_warnings. A bad value gives way to the default. With no `main_file`, it
 * looks in the usual places. NULL if it had to give up. */
Config *config_examine(Reader reader, const char *main_file, GPtrArray *errors, GPtrArray *warnings);

void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The settings of the table. Loading has checked the type and range of those that the reader uses, so these cannot
 * fail. Results are borrowed. A setting that is set to nothing has its default; a string or expression whose default
 * is empty is then NULL, and a number 0. A member of a family goes by its own name, such as GROUP_QUOTA_physics, and
 * has the family's default. A string that is one of a few words comes in lower case. */
const char *config_string(const Config *config, const char *name);
bool config_bool(const Config *config, const char *name);
int64_t config_int(const Config *config, const char *name);
double config_real(const Config *config, const char *name);
const Expr *config_expr(const Config *config, const char *name);
const char *const *config_list(const Config *config, const char *name); /* never NULL */

/* Whether the configuration gives one of the reader's settings a value, and where. */
bool config_is_set(const Config *config, const char *name);
Origin config_origin(const Config *config, const char *name);

/* What stands for the star in each member that is set of a family, such as "*_LIMIT", as it is spelt there and in the
 * order of the files. A name belongs only to the most specific row that covers it. The caller frees the list. */
GStrv config_members(const Config *config, const char *family);

/* All macros, as the fallback of a table in which a raw text is read. */
const MacroTable *config_macros(const Config *config);

/* Any name, in the table or not: its expanded value, for the caller to free, and where it was set (`origin` may be
 * NULL). NULL if it is unset or empty, or, with *error set, if it does not expand. */
char *config_expand(const Config *config, const char *name, Origin *origin, GError **error);

/* A sentence with file and line for each `warning` line, and for each name or template that has no effect. */
GStrv config_warnings(const Config *config);
