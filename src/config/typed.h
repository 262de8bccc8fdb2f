/* Turns a setting's text into a value of its type. For this folder only. */
#pragma once
#include "config/macro.h"
#include "config/settings.h"

/* Of the values, only that of the setting's type is filled in; an integer is a real too. */
typedef struct {
    const Setting *setting; /* its own, or its family's */
    bool is_set;            /* by the configuration, and to something */
    Origin origin;
    bool boolean;
    int64_t integer;
    double real;
    char *string;
    Expr *expr;
    GStrv list;
} Typed;

void typed_clear(Typed *typed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

/* Expands the setting, or the member of a family that is set, and checks its type and range. An error has the file and
 * the line. */
bool typed_read(const MacroTable *table, const Setting *setting, const char *name, Typed *typed, GError **error);
bool typed_read_default(const MacroTable *table, const Setting *setting, Typed *typed, GError **error);
