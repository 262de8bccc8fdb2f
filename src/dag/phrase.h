/* The words of one line of a DAG file. Blanks part them, and a word that starts with " or ' runs to the same quote, in
 * which a backslash takes the next character as it is. Reading changes no text, since a splice's is read many times.
 * For this folder only. */
#pragma once
#include "base/error.h"

typedef struct {
    const char *next;
    const char *after;   /* where the line goes on once an inline description has ended, or NULL */
    GStringChunk *words; /* borrowed; holds the results */
    bool unclosed;       /* a quote ran to the end of the line */
} Phrase;

/* Whether the word is the keyword, in any case and with - and _ alike. */
bool word_is(const char *word, const char *keyword);

/* NULL at the end. */
const char *phrase_word(Phrase *phrase);

/* Takes the next word if it is the keyword. */
bool phrase_accept(Phrase *phrase, const char *keyword);

bool phrase_is_over(Phrase *phrase);

/* Each of these fails if the line lacks what it wants, which `what` names: "the node's name". */
bool phrase_need(Phrase *phrase, const char *what, const char **word, GError **error);
bool phrase_int(Phrase *phrase, const char *what, int least, int most, int *number, GError **error);
bool phrase_rest(Phrase *phrase, const char *what, const char **rest, GError **error); /* in the line's own text */
bool phrase_assignment(Phrase *phrase, const char **name, const char **value, GError **error);

/* Writes a word so that phrase_word reads it back. */
void phrase_append_word(GString *out, const char *word);
void phrase_append_escaped(GString *out, const char *text); /* for the inside of double quotes */

/* Fails if a word is left. */
bool phrase_end(Phrase *phrase, GError **error);
