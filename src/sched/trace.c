#include "sched/trace.h"
#include "sched/stock.h"

void trace_init(Trace *trace)
{
    *trace = (Trace){.references = g_array_new(FALSE, FALSE, sizeof(Reference))};
    name_set_init(&trace->own);
    name_set_init(&trace->foreign);
}

void trace_clear(Trace *trace)
{
    name_set_clear(&trace->own);
    name_set_clear(&trace->foreign);
    g_array_unref(trace->references);
}

void trace_restart(Trace *trace, const Ad *ad)
{
    name_set_empty(&trace->own);
    name_set_empty(&trace->foreign);
    trace->ad = ad;
    trace->reads = 0;
    trace->followed = 0;
}

static void note_references(Trace *trace, const Expr *expr)
{
    Value literal;

    if (!expr || expr_as_literal(expr, &literal))
        return;
    trace->reads |= expr_references(expr, g_array_set_size(trace->references, 0));
    for (guint i = 0; i < trace->references->len; i++) {
        Reference reference = g_array_index(trace->references, Reference, i);
        if (reference.scope != SCOPE_TARGET)
            name_set_add(&trace->own, reference.name);
        if (reference.scope == SCOPE_TARGET || (reference.scope == SCOPE_ANY && !ad_lookup(trace->ad, reference.name)))
            name_set_add(&trace->foreign, reference.name);
    }
}

/* The set of own names is also the list of work, so neither a cycle nor a long chain can exhaust the stack. */
static void follow(Trace *trace)
{
    while (trace->followed < trace->own.names->len)
        note_references(trace, ad_lookup(trace->ad, name_set_at(&trace->own, trace->followed++)));
}

void trace_expr(Trace *trace, const Expr *expr)
{
    note_references(trace, expr);
    follow(trace);
}

void trace_name(Trace *trace, Name name)
{
    name_set_add(&trace->own, name);
    follow(trace);
}

bool trace_names(Trace *trace, const NameSet *names)
{
    bool grew = name_set_add_all(&trace->own, names);

    follow(trace);
    return grew;
}

Ad *trace_extract(const Trace *trace)
{
    Ad *extract = ad_new(NULL);

    for (guint i = 0; i < trace->own.names->len; i++) {
        Name name = name_set_at(&trace->own, i);
        const Expr *expr = ad_lookup(trace->ad, name);
        if (expr)
            ad_set(extract, name, expr_ref(expr));
    }
    return extract;
}

bool names_what_is_free(const NameSet *names, const GArray *stock)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (name_set_has(names, resource_name(resource)))
            return true;
    }
    for (guint i = 0; i < stock_size(stock); i++) {
        const StockItem *item = stock_item(stock, i);
        if (name_set_has(names, item->name) || name_set_has(names, item->units_name) ||
            name_set_has(names, item->list_name))
            return true;
    }
    return false;
}
