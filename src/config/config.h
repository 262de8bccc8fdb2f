/* The configuration: HTCondor's files and _CONDOR_ variables, over the defaults in the table of settings. */
#pragma once
#include "classad/expr.h"

typedef struct Config Config;

/* Which program reads. It decides which prefixed names (SCHEDD.X, STARTD.X) apply. */
typedef enum { READER_TOOL, READER_SUBMIT, READER_SERVER, READER_WORKER } Reader;

/* Finds and reads the files. NULL on error. */
Config *config_load(Reader reader, GError **error);

/* Reads the text and no file or variable, so that a test need not touch its environment. NULL on error. */
Config *config_from_text(Reader reader, const char *text, GError **error);

void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The settings of the table. Loading has checked the type and range of those that the reader uses, so these cannot
 * fail. Results are borrowed. A setting that is set to nothing has its default; a string or expression whose default
 * is empty is then NULL. */
const char *config_string(const Config *config, const char *name);
bool config_bool(const Config *config, const char *name);
int64_t config_int(const Config *config, const char *name);
double config_real(const Config *config, const char *name);
const Expr *config_expr(const Config *config, const char *name);
const char *const *config_list(const Config *config, const char *name); /* never NULL */

/* Any name, in the table or not: its expanded value, for the caller to free, and where it was set (`origin` may be
 * NULL). NULL if it is unset or empty, or, with *error set, if it does not expand. */
char *config_expand(const Config *config, const char *name, Origin *origin, GError **error);

/* A sentence with file and line for each `warning` line, and for each name or template that has no effect. */
GStrv config_warnings(const Config *config);
