/* Follows expressions through one ad, from attribute to attribute, to find all that evaluating them could read. */
#pragma once
#include "classad/inspect.h"

typedef struct {
    GArray *names;  /* of Name, in the order added */
    GArray *member; /* of bool, by a name's key */
} NameSet;

void name_set_init(NameSet *set);
void name_set_clear(NameSet *set);
void name_set_empty(NameSet *set);
void name_set_add(NameSet *set, Name name);
bool name_set_has(const NameSet *set, Name name);

/* Returns whether the set grew. */
bool name_set_add_all(NameSet *set, const NameSet *more);

/* A trace is made once and restarted for each ad, so that following allocates nothing. */
typedef struct {
    const Ad *ad;
    NameSet own;     /* the names looked up in the ad, found or not */
    NameSet foreign; /* the names looked up in the ad that it is matched with */
    Reads reads;
    guint followed;     /* how many of the own names have been followed */
    GArray *references; /* scratch */
} Trace;

void trace_init(Trace *trace);
void trace_clear(Trace *trace);

/* Forgets all that was found. Borrows the ad. */
void trace_restart(Trace *trace, const Ad *ad);

/* The expression may be NULL. */
void trace_expr(Trace *trace, const Expr *expr);
void trace_name(Trace *trace, Name name);

/* Returns whether any of the names was new. */
bool trace_names(Trace *trace, const NameSet *names);

/* A new ad of just the attributes that were reached. */
Ad *trace_extract(const Trace *trace);
bool extracts_equal(const Ad *extract, const Ad *other);

/* Whether any of these names, in the ad of a machine with this stock, tells what is free. */
bool names_what_is_free(const NameSet *names, const GArray *stock);
