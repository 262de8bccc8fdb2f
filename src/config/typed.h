/* Turns a setting's text into a value of its type. For this folder only. */
#pragma once
#include "config/macro.h"
#include "config/settings.h"

/* Only the field of the setting's type is filled in. */
typedef struct {
    bool boolean;
    int64_t integer;
    double real;
    char *string;
    Expr *expr;
    GStrv list;
} Typed;

void typed_clear(Typed *typed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

/* Expands the setting and checks its type and range. An error has the file and the line. */
bool typed_read(const MacroTable *table, const Setting *setting, Typed *typed, GError **error);
