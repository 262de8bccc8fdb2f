/* Follows expressions through one ad, from attribute to attribute, to find all that evaluating them could read. */
#pragma once
#include "classad/inspect.h"
#include "sched/extract.h"
#include "sched/name_set.h"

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

/* Whether any of these names, in the ad of a machine with this stock, tells what is free. */
bool names_what_is_free(const NameSet *names, const GArray *stock);
