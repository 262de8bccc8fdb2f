/* A job's ad in the making, and what a setter needs to fill in its part: the values that the description gives, and a
 * way to object to them.
 *
 * Only the first mistake is kept, and after it every value reads as missing, so a setter need not check as it goes.
 * Reading a value also records whether it can differ from job to job; a setter that read none such runs only once for
 * each queue statement. */
#pragma once
#include "classad/eval.h"
#include "classad/inspect.h"
#include "config/macro.h"
#include "job/attr.h"
#include "submit/submit.h"

/* A value that was given: expanded, never empty, and valid until the setter returns. */
typedef struct {
    const char *name; /* as it was spelt */
    char *text;
    Origin origin;
} Given;

typedef struct {
    const MacroTable *macros;
    const SubmitOptions *options;
    const Config *config;
    const char *owner;
    char *directory;   /* the current one */
    int64_t time;      /* of the submission */
    bool checks_files; /* by the configuration, unless a description says otherwise */
    Origin statement;  /* the queue statement, for a mistake that has no line of its own */
    Ad *ad;            /* takes what is set; what earlier setters have set shows through */
    GError *error;
    bool rehearsal;     /* the cluster has no number yet, so a path that varies may not be the real one */
    bool varies;        /* this setter has read something that can differ from job to job */
    bool requests_vary; /* so has one that sets a Request attribute, which Requirements depends on */
    GPtrArray *given;   /* what this setter has read */
    GArray *resources;  /* of Name: the macros that ask for a custom resource */
    GPtrArray *warnings;
    GHashTable *warned;  /* the subjects of the warnings so far */
    GHashTable *checked; /* files that have passed their check */
} Draft;

void draft_init(Draft *draft, const MacroTable *macros, const SubmitOptions *options, const Config *config,
                GPtrArray *warnings);
void draft_clear(Draft *draft);

/* The value of a command of the table, under any of its spellings; NULL if it has none. Warns if the pool will not do
 * as the value asks. */
const Given *draft_read(Draft *draft, const char *name);

/* The same for any macro, and for a setting of the configuration. */
const Given *draft_macro(Draft *draft, Name name);
const Given *draft_setting(Draft *draft, const char *name);

/* The command's value, or else the setting's. */
const Given *draft_read_or(Draft *draft, const char *command, const char *setting);

/* These take NULL for a missing value, and object to one of the wrong kind. */
bool draft_bool(Draft *draft, const Given *given, bool fallback);
int64_t draft_int(Draft *draft, const Given *given, int64_t fallback);
Expr *draft_expr(Draft *draft, const Given *given);
/* The value's place among the choices, which end with NULL; case is ignored. */
int draft_choice(Draft *draft, const Given *given, const char *const *choices, int fallback);

/* Sets the attribute to the value as an expression, unless the value is missing. */
void draft_set_expr(Draft *draft, const char *attribute, const Given *given);

/* Sets the attribute to an expression that a setter has put together from sound parts. */
void draft_compose(Draft *draft, const char *attribute, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The value as such a part: in parentheses if it holds an operator weaker than `&&` or, with `for_or`, than `||`.
 * NULL if it is missing or unsound. The caller frees it. */
char *draft_operand(Draft *draft, const Given *given, bool for_or);

/* Whether the expression, which may be NULL, names the attribute in this scope or in none. */
bool draft_mentions(const Expr *expr, const char *attribute, Scope scope);

/* The text without the double quotes around it, if it has any. The caller frees it. */
char *draft_unquote(const char *text);

/* "file:line: name = value: message". With no value, the message follows the queue statement's place. */
void draft_fail(Draft *draft, const Given *given, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "file:line: message", once in a submission for each name and format. */
void draft_warn(Draft *draft, const Given *given, const char *format, ...) G_GNUC_PRINTF(3, 4);
