#include "job/amend.h"
#include "classad/eval.h"

void amend_add_int(Ad *job, Name name, int64_t amount)
{
    int64_t sum;

    if (!__builtin_add_overflow(ad_get_int(job, name, 0), amount, &sum))
        ad_set_int(job, name, sum);
}

void amend_add_real(Ad *job, Name name, double amount)
{
    ad_set_real(job, name, ad_get_real(job, name, 0) + amount);
}

void amend_unset(Ad *job, Name name)
{
    ad_remove(job, name);
    if (ad_lookup(job, name))
        ad_set(job, name, expr_new_value(&UNDEFINED_VALUE));
}

void amend_move(Ad *job, Name from, Name to)
{
    const Expr *expr = ad_lookup(job, from);

    if (expr)
        ad_set(job, to, expr_ref(expr));
    amend_unset(job, from);
}
