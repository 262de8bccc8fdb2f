/* Which ads a command line asks for: those that any of its ids or names stands for, and that pass every constraint. */
#pragma once
#include "client/client.h"

typedef struct {
    Table table;
    GArray *ids;            /* of JobId */
    GPtrArray *names;       /* of owners, machines or submitters, as the table has them; borrowed */
    GPtrArray *constraints; /* of text in the new syntax */
    char *batch_name;       /* the expression for what else a name may be; NULL for nothing */
    Expr *combined;
} Filter;

Filter *filter_new(Table table);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* A job's id or a cluster if the table holds jobs and the word reads as one, else a name. Borrows the word. */
void filter_add_word(Filter *filter, const char *word);

/* Borrows the name. */
void filter_add_name(Filter *filter, const char *name);

/* Lets a name also stand for a batch of this owner's, or with NULL of anyone's. */
void filter_allow_batches(Filter *filter, const char *owner);

/* An expression that the user wrote. */
bool filter_add_constraint(Filter *filter, const char *text, GError **error);

/* An expression of the command's own, in the new syntax. */
void filter_require(Filter *filter, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Requires one of the expressions, a list that ends with NULL, to have this value. */
void filter_require_name(Filter *filter, const char *const *expressions, const char *name);

bool filter_has_words(const Filter *filter);

/* The result borrows from the filter until the next call. */
bool filter_selection(Filter *filter, Selection *selection, GError **error);
