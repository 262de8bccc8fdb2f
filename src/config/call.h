/* Finds the `$(...)` and `$WORD(...)` forms in a text. For this folder only. */
#pragma once
#include "base/error.h"

/* Part of a string. */
typedef struct {
    const char *start, *end;
} Span;

typedef struct {
    Span whole;
    Span word; /* between the dollar and the parenthesis; empty in a plain reference */
    Span body; /* between the parentheses */
} Call;

typedef enum { CALL_NONE, CALL_FOUND, CALL_ERROR } CallSearch;

/* Text copied from a web page has these where it shows a blank. Inside a value they stay as they are. */
#define NO_BREAK_SPACE "\u00A0"

const char *skip_blanks(const char *text);

/* Whether HTCondor takes the text for a name. Anything else in $(...), such as a shell's `date +%s`, stays text. */
bool looks_like_name(const char *text);

Span span_of(const char *text);
size_t span_length(Span span);
bool span_is(Span span, const char *text); /* in any case */
Span span_trim(Span span);
char *span_copy(Span span);
void span_append(GString *out, Span span);

/* The part of the span before the first separator outside any brackets. `rest` receives what follows the separator,
 * and starts at NULL if there is none. */
Span span_split(Span span, char separator, Span *rest);

/* The first call that is closed. A doubled dollar starts none: those are expanded when a job is matched. */
CallSearch call_find(Span text, Call *call, GError **error);
