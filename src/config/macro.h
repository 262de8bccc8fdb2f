/* Tables of macros and their expansion: the language that configuration and submit files share.
 * Names compare without regard to case. A value is kept as written, and expanded each time it is read. */
#pragma once
#include "base/error.h"
#include "base/name.h"

enum {
    MACRO_MAX_BYTES = 16 << 20,  /* of a statement, of a value, and of all the text that one expansion reads */
    MACRO_MAX_DEPTH = 200,       /* of references within references */
    MACRO_MAX_WORK = 64 << 20,   /* the text that all the expansions for one file or one job read */
    MACRO_MAX_TABLE = 256 << 20, /* of all the values in a table, with MACRO_OVERHEAD for each */
    MACRO_OVERHEAD = 256,
};

typedef struct MacroTable MacroTable;

typedef struct {
    Name name;      /* as it was last spelt */
    char *value;    /* unexpanded; may be empty */
    Origin origin;  /* its file name is interned, so a copy of it outlives the table */
    bool used;      /* macro_use or an expansion has read it */
    bool is_active; /* private: it is being expanded */
} Macro;

/* Expansion looks in `fallback`, which may be NULL and must outlive the table, for a name that the table lacks. */
MacroTable *macro_table_new(const MacroTable *fallback);
void macro_table_free(MacroTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MacroTable, macro_table_free)

/* Starts to count afresh towards MACRO_MAX_WORK, or stops counting. A reader starts it; a table that is expanded for
 * job after job needs a new start for each. */
void macro_table_meter(MacroTable *table, bool counts);

/* Counts bytes read, or with a negative number allows that many more. For this folder only. */
bool macro_table_charge(const MacroTable *table, int64_t bytes, GError **error);

/* Makes each macro SUBSYSTEM.NAME that is set from now on take the place of NAME. The list is borrowed. */
void macro_table_set_subsystems(MacroTable *table, const char *const *subsystems);

/* The table's own macros, live ones apart, in the order in which they were first set. They last as long as the table,
 * and a value until it is set again. */
size_t macro_table_size(const MacroTable *table);
const Macro *macro_table_at(const MacroTable *table, size_t index);

/* The same without looking up a lazy value, which is then NULL. */
const Macro *macro_table_peek(const MacroTable *table, size_t index);

/* Letters, digits, underscores and dots. */
bool macro_name_is_valid(const char *name);

/* Copies the value. A reference in it to the macro itself stands for the value so far. */
bool macro_set(MacroTable *table, const char *name, const char *value, const Origin *origin, GError **error);

/* Sets a macro whose value is costly to find. `compute` runs when it is first read, and its result is plain text. */
void macro_set_lazy(MacroTable *table, const char *name, char *(*compute)(void), const Origin *origin);

/* Sets a variable that changes from job to job, such as Process or Item, without allocating. It hides a macro of the
 * same name until it is set to NULL. The value is borrowed, and the caller may rewrite it in place. */
void macro_set_live(MacroTable *table, Name name, const char *value);

/* Supplies a name that the table lacks, such as MY.Owner, before the fallback is asked. It is called at each reference
 * and returns plain text for the table to free, or NULL. */
typedef char *(*MacroSupplier)(const char *name, void *data);
void macro_table_set_supplier(MacroTable *table, MacroSupplier supplier, void *data);

/* The table's own macro or live variable, not the fallback's; NULL if there is none. macro_use also marks it used. */
const Macro *macro_find(const MacroTable *table, Name name);
const Macro *macro_use(const MacroTable *table, Name name);

/* Like macro_use, but asks the supplier and the fallback too. Sets *varies, unless it is NULL, if it finds a live
 * variable or a supplied one; the latter's value lasts until its name is resolved again. */
const Macro *macro_resolve(const MacroTable *table, Name name, bool *varies);

/* Expands $(NAME), $(NAME:default) and the $FUNCTION(...) forms in the text, and leaves $$(...) as it is. Sets
 * *varies, unless it is NULL, if the result depends on a live variable, the clock or chance; it never clears it.
 * The caller frees the result, and adds the file and the line to an error. NULL on error. */
char *macro_expand(const MacroTable *table, const char *text, bool *varies, GError **error);

/* The same for the value of a macro, with the blanks around it removed and its origin in an error. */
char *macro_value(const MacroTable *table, const Macro *macro, bool *varies, GError **error);
