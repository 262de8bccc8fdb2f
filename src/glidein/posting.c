#include "glidein/posting.h"
#include "classad/print.h"
#include "job/attr.h"
#include "sched/sched.h"

#define RETIREMENT "GlideinRetireTime"

static const char CLAUSE[] = "((TARGET.AllowedExecuteDuration ?: TARGET.AllowedJobDuration) =?= undefined"
                             " || time() + TARGET.AllowedExecuteDuration <= MY." RETIREMENT
                             " || time() + TARGET.AllowedJobDuration <= MY." RETIREMENT ")";

int64_t posting_margin(int64_t time_limit)
{
    return MIN(time_limit / 5, 30);
}

/* A worker takes a moment to join. Without the slack, allocations would be asked for a job that none ever takes. */
int64_t posting_longest_job(int64_t time_limit)
{
    return time_limit - posting_margin(time_limit) - MIN(time_limit / 20 + 2, 15);
}

static Expr *start_with_clause(const Expr *start)
{
    g_autoptr(GString) text = g_string_new("(");

    expr_print(text, start, SYNTAX_NEW);
    g_string_append_printf(text, ") && %s", CLAUSE);

    Expr *both = expr_parse(text->str, SYNTAX_NEW, NULL);
    return both ? both : expr_new_bool(false); /* START was at the limit of nesting */
}

void posting_stamp(Ad *machine, const char *kind, Expr *retirement)
{
    const Expr *start = ad_lookup(machine, ATTR(Start));

    if (start && !ad_lookup(machine, name_intern(RETIREMENT)))
        ad_set(machine, ATTR(Start), start_with_clause(start));
    ad_set(machine, name_intern(RETIREMENT), retirement);
    ad_set_string(machine, name_intern(PROSPECT_ATTRIBUTE), kind);
}
