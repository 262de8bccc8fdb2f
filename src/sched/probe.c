#include "sched/probe.h"
#include "sched/stock.h"

/* For each resource. Each costs an evaluation for each job that is signed, and has a bit of the outcome. */
enum { MOST_PROBES = 32 };

typedef struct {
    Expr *clause;
    Ad *machine; /* what the clause reads of it */
} Probe;

struct Probes {
    GArray *of[RESOURCE_COUNT];            /* of Probe */
    GHashTable *stand_ins[RESOURCE_COUNT]; /* outcome -> Expr */
    Trace trace;                           /* scratch */
};

static void clear_probe(void *data)
{
    Probe *probe = data;

    expr_unref(probe->clause);
    ad_unref(probe->machine);
}

Probes *probes_new(void)
{
    Probes *probes = g_new(Probes, 1);

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        probes->of[resource] = g_array_new(FALSE, FALSE, sizeof(Probe));
        g_array_set_clear_func(probes->of[resource], clear_probe);
        probes->stand_ins[resource] = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)expr_unref);
    }
    trace_init(&probes->trace);
    return probes;
}

void probes_free(Probes *probes)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        g_array_unref(probes->of[resource]);
        g_hash_table_unref(probes->stand_ins[resource]);
    }
    trace_clear(&probes->trace);
    g_free(probes);
}

/* RESOURCE_COUNT if the trace reads anything else of the job, or anything that changes. */
static Resource sole_request(const Trace *trace)
{
    g_autoptr(GArray) stock = stock_of_machine(trace->ad);
    Resource resource = 0;

    if (trace->reads || trace->foreign.names->len != 1 || names_what_is_free(&trace->own, stock))
        return RESOURCE_COUNT;
    while (resource < RESOURCE_COUNT && !name_set_has(&trace->foreign, resource_request_name(resource)))
        resource++;
    return resource;
}

static bool has_probe(const GArray *probes, const Expr *clause, const Ad *machine)
{
    for (guint i = 0; i < probes->len; i++) {
        const Probe *probe = &g_array_index(probes, Probe, i);
        if (expr_equal(probe->clause, clause) && extracts_equal(probe->machine, machine))
            return true;
    }
    return false;
}

bool probes_take(Probes *probes, const Expr *clause, const Ad *machine, Ad *reached, bool *is_new)
{
    trace_restart(&probes->trace, machine);
    trace_expr(&probes->trace, clause);

    Resource resource = sole_request(&probes->trace);
    if (resource == RESOURCE_COUNT)
        return false;

    g_autoptr(Ad) extract = trace_extract(&probes->trace);
    if (!has_probe(probes->of[resource], clause, extract)) {
        if (probes->of[resource]->len == MOST_PROBES)
            return false;
        Probe probe = {expr_ref(clause), ad_ref(extract)};
        g_array_append_val(probes->of[resource], probe);
        g_hash_table_remove_all(probes->stand_ins[resource]);
        *is_new = true;
    }
    ad_update(reached, extract);
    return true;
}

bool probes_read(const Probes *probes, Resource resource)
{
    return probes->of[resource]->len > 0;
}

Expr *probes_stand_in(Probes *probes, Resource resource, const Ad *job)
{
    guint outcome = 0;

    for (guint i = 0; i < probes->of[resource]->len; i++) {
        const Probe *probe = &g_array_index(probes->of[resource], Probe, i);
        outcome |= (guint)expr_holds(probe->clause, probe->machine, job, NULL) << i;
    }

    Expr *stand_in = g_hash_table_lookup(probes->stand_ins[resource], GUINT_TO_POINTER(outcome));
    if (!stand_in) {
        g_auto(Value) request = ad_eval(job, resource_request_name(resource));
        stand_in = expr_new_value(&request);
        g_hash_table_insert(probes->stand_ins[resource], GUINT_TO_POINTER(outcome), stand_in);
    }
    return expr_ref(stand_in);
}
