/* Regular expressions, whose matching is paid for from an evaluation's budget; private to this folder. */
#pragma once
#include "classad/evaluation.h"

typedef struct Pattern Pattern;

/* `options` holds any of the letters i, m, s and x, in either case; others are passed over. NULL if the pattern is
 * not valid. */
Pattern *pattern_get(Evaluation *evaluation, const char *source, const char *options);
void pattern_unref(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_unref)

bool pattern_matches(Evaluation *evaluation, Pattern *pattern, const char *subject);

typedef struct {
    const char *text; /* \0 stands for the match, and \1 to \9 for its groups */
    bool keeps_rest;  /* whether what lies outside the matches goes into the result */
    bool every_match;
} Substitute;

/* A string, or error if the substitute names a group that the pattern lacks. */
Value pattern_substitute(Evaluation *evaluation, Pattern *pattern, const char *subject, const Substitute *substitute);
