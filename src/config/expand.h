/* One expansion in progress, as the $FUNCTION(...) forms see it. For this folder only. */
#pragma once
#include "config/call.h"
#include "config/macro.h"

typedef struct Active Active;

typedef struct {
    const MacroTable *table;
    const Active *active; /* the macros being expanded, innermost first */
    size_t bytes_read;
    int depth;
    bool varies;
} Expansion;

/* Each appends to `out`. */
bool expand_text(Expansion *expansion, Span text, GString *out, GError **error);
bool expand_macro(Expansion *expansion, const Macro *macro, GString *out, GError **error);

/* Counts work that is worth reading so many bytes. */
bool expand_charge(Expansion *expansion, size_t bytes, GError **error);

/* NULL if the text is not the name of a macro. */
const Macro *expand_lookup(Expansion *expansion, const char *name);

/* Whether $WORD(...) is a function. Any other word, such as a shell's variable, stays text. */
bool macro_function_exists(Span word);
/* `arguments` is the call's body, expanded. */
bool macro_function_call(Expansion *expansion, Span word, const char *arguments, GString *out, GError **error);
