/* An ad that transforms are at work on, and a record of what their outcome depends on. */
#pragma once
#include "classad/ad.h"

typedef struct {
    Ad *ad;              /* without a parent, so that an attribute can be deleted */
    GHashTable *touched; /* the keys of the names that were read or written */
    bool is_erratic;     /* an ad that agrees on all of those may still come out differently */
    bool is_binding;     /* a rule for Requirements that fails is an error, because the job would escape it */
    GPtrArray *faults;   /* borrowed; gets a sentence for each rule that was skipped */
} Rewrite;

/* Works on a flat copy of the ad. */
Rewrite *rewrite_new(const Ad *ad, GPtrArray *faults);
void rewrite_free(Rewrite *rewrite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewrite, rewrite_free)

/* Records the name, and returns its expression or NULL. */
const Expr *rewrite_touch(Rewrite *rewrite, Name name);
bool rewrite_has_touched(const Rewrite *rewrite, Name name);

/* Evaluates in the ad, and records every name that the expression can reach. */
Value rewrite_eval(Rewrite *rewrite, const Expr *expr);

/* Takes over a sentence and adds it to the list, unless the list has it or is long already. */
void sentences_add(GPtrArray *sentences, char *sentence);
