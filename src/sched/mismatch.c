#include "sched/mismatch.h"
#include "classad/inspect.h"
#include "classad/print.h"
#include "job/attr.h"

/* More than this is no longer a few sentences. */
enum { MOST_CLAUSES_NAMED = 5, LONGEST_CLAUSE_SHOWN = 300 };

/* Lists of requests and clauses are searched for each newcomer, so a job with thousands has only the first looked at.
 */
enum { LONGEST_LIST = 256 };

const char *machine_name(const SchedMachine *machine)
{
    return ad_get_string(machine->ad, ATTR(Machine), "a machine");
}

/* Sizes */

/* What a job asks of one resource. */
typedef struct {
    Name name, request_name;
    bool is_custom;
    bool is_optional; /* it binds only on the machines that have the resource */
} Ask;

static void add_custom_ask(GArray *asks, const Ad *job, Name name, bool is_optional)
{
    Ask ask = {name, name_with_affixes("Request", name, ""), true, is_optional};

    for (guint i = 0; i < asks->len; i++) {
        if (name_equal(g_array_index(asks, Ask, i).name, name))
            return;
    }
    if (asks->len < LONGEST_LIST && ad_lookup(job, ask.request_name))
        g_array_append_val(asks, ask);
}

/* `TARGET.X >= RequestX` makes X a resource, though no machine may have it. */
static void add_ask_of_clause(GArray *asks, const Ad *job, const Expr *clause)
{
    const Expr *larger, *smaller;
    Reference amount, request;

    if (expr_as_at_least(clause, &larger, &smaller) && expr_as_reference(larger, &amount) &&
        expr_as_reference(smaller, &request) && name_equal(request.name, name_with_affixes("Request", amount.name, "")))
        add_custom_ask(asks, job, amount.name, false);
}

static GArray *list_asks(const Board *board, const Ad *job)
{
    GArray *asks = g_array_new(FALSE, FALSE, sizeof(Ask));
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        Ask ask = {resource_name(resource), resource_request_name(resource), false, false};
        g_array_append_val(asks, ask);
    }
    signature_clauses(job, SIDE_JOB, clauses);
    for (guint i = 0; i < clauses->len; i++)
        add_ask_of_clause(asks, job, clauses->pdata[i]);
    for (const GList *link = board->pool->class_list.head; link; link = link->next) {
        const GArray *stock = ((const MachineClass *)link->data)->stock;
        for (guint i = 0; i < stock_size(stock); i++)
            add_custom_ask(asks, job, stock_item(stock, i)->name, true);
    }
    return asks;
}

static int64_t amount_asked(Board *board, const Ask *ask, const Ad *job, const Ad *machine)
{
    const Expr *request = ad_lookup(job, ask->request_name);

    if (ask->is_custom)
        return stock_item_need(&(StockItem){.request_name = ask->request_name}, job, machine, &board->world);
    if (!request)
        return RESOURCE_UNMEETABLE;
    g_auto(Value) value = expr_eval(request, job, machine, &board->world);
    return resource_needed(&value);
}

static const char *unit_of(const Ask *ask)
{
    if (name_equal(ask->name, ATTR(Memory)))
        return " MiB";
    return name_equal(ask->name, ATTR(Disk)) ? " KiB" : "";
}

static const Ad *ad_of(SchedMachine *machine, bool when_empty)
{
    return when_empty ? machine->ad : machine_current_ad(machine);
}

static bool has_enough(Board *board, const Ask *ask, const Ad *job, const Ad *machine)
{
    return (ask->is_optional && !ad_lookup(machine, ask->name)) ||
           amount_asked(board, ask, job, machine) <= ad_get_int(machine, ask->name, 0);
}

/* Says so, if none of the machines has enough. */
static bool explain_ask(Board *board, const Ask *ask, const Ad *job, const GPtrArray *machines, bool when_empty,
                        GString *text)
{
    const Ad *best = NULL;

    for (guint i = 0; i < machines->len; i++) {
        const Ad *machine = ad_of(machines->pdata[i], when_empty);
        if (has_enough(board, ask, job, machine))
            return false;
        if (!best || ad_get_int(machine, ask->name, 0) > ad_get_int(best, ask->name, 0))
            best = machine;
    }

    int64_t asked = amount_asked(board, ask, job, best);
    if (asked == RESOURCE_UNMEETABLE)
        g_string_append_printf(text, "The job's %s is no number that a machine could meet. ",
                               name_text(ask->request_name));
    else
        g_string_append_printf(text,
                               "The job's %s is %" G_GINT64_FORMAT "%s, and the most %s %s is %" G_GINT64_FORMAT "%s. ",
                               name_text(ask->request_name), asked, unit_of(ask), name_text(ask->name),
                               when_empty ? "that any machine has" : "free on a machine that suits it",
                               MAX(ad_get_int(best, ask->name, 0), 0), unit_of(ask));
    return true;
}

/* Names a request that some of the machines cannot meet. */
static void append_partly_met(Board *board, const Ask *ask, const Ad *job, const GPtrArray *machines, bool when_empty,
                              GString *text)
{
    const Ad *example = NULL;
    guint met = 0;

    for (guint i = 0; i < machines->len; i++) {
        const Ad *machine = ad_of(machines->pdata[i], when_empty);
        if (has_enough(board, ask, job, machine)) {
            example = machine;
            met++;
        }
    }
    if (met < machines->len)
        g_string_append_printf(text, "Its %s of %" G_GINT64_FORMAT "%s fits on %u of %u. ",
                               name_text(ask->request_name), amount_asked(board, ask, job, example), unit_of(ask), met,
                               machines->len);
}

/* For a job that none of the machines has enough for. */
static void explain_asks(Board *board, const GArray *asks, const Ad *job, const GPtrArray *machines, bool when_empty,
                         GString *text)
{
    bool explained = false;

    for (guint i = 0; i < asks->len; i++)
        explained |= explain_ask(board, &g_array_index(asks, Ask, i), job, machines, when_empty, text);
    if (explained)
        return;
    g_string_append(text, when_empty ? "No one machine has all that the job requests. "
                                     : "No machine that suits the job has all that it requests free at once. ");
    for (guint i = 0; i < asks->len; i++)
        append_partly_met(board, &g_array_index(asks, Ask, i), job, machines, when_empty, text);
}

static GPtrArray *large_enough(Board *board, const GArray *asks, const Ad *job, const GPtrArray *machines,
                               bool when_empty)
{
    GPtrArray *large = g_ptr_array_new();

    for (guint i = 0; i < machines->len; i++) {
        guint met = 0;
        while (met < asks->len &&
               has_enough(board, &g_array_index(asks, Ask, met), job, ad_of(machines->pdata[i], when_empty)))
            met++;
        if (met == asks->len)
            g_ptr_array_add(large, machines->pdata[i]);
    }
    return large;
}

/* Clauses */

typedef struct {
    const Expr *expr;
    guint refusals, errors; /* on how many machines */
} Clause;

/* NULL if it is new and the list is full. */
static Clause *find_clause(GArray *clauses, const Expr *expr)
{
    for (guint i = 0; i < clauses->len; i++) {
        if (expr_equal(g_array_index(clauses, Clause, i).expr, expr))
            return &g_array_index(clauses, Clause, i);
    }
    if (clauses->len == LONGEST_LIST)
        return NULL;

    Clause clause = {.expr = expr};
    return &g_array_index(g_array_append_val(clauses, clause), Clause, clauses->len - 1);
}

/* Counts in `failed` each clause of one side that does not hold. Returns whether all hold. */
static bool try_clauses(Board *board, Side side, const Ad *my, const Ad *target, GArray *failed)
{
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();
    bool all_hold = true, holds;

    signature_clauses(my, side, clauses);
    for (guint i = 0; i < clauses->len; i++) {
        g_auto(Value) value = expr_eval(clauses->pdata[i], my, target, &board->world);
        if (value_to_bool(&value, &holds) && holds)
            continue;
        Clause *clause = find_clause(failed, clauses->pdata[i]);
        all_hold = false;
        if (!clause)
            continue;
        clause->refusals++;
        clause->errors += value_is_faulty(&value);
    }
    return all_hold;
}

static void append_clause(GString *text, const Clause *clause, guint machines)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    expr_print(shown, clause->expr, SYNTAX_OLD);
    if (shown->len > LONGEST_CLAUSE_SHOWN) {
        const char *end = g_utf8_find_prev_char(shown->str, shown->str + LONGEST_CLAUSE_SHOWN);
        g_string_append(g_string_truncate(shown, end ? end - shown->str : 0), "...");
    }
    g_string_append_printf(text, "`%s` (%s on %u of %u)", shown->str, clause->errors ? "an error" : "not true",
                           clause->errors ? clause->errors : MIN(clause->refusals, machines), machines);
}

/* Names the clauses that failed on at least so many machines. Returns whether there was any. */
static bool append_clauses(GString *text, const char *opening, const GArray *clauses, guint least, guint machines)
{
    guint named = 0;

    for (guint i = 0; i < clauses->len && named < MOST_CLAUSES_NAMED; i++) {
        if (g_array_index(clauses, Clause, i).refusals < least)
            continue;
        g_string_append(text, named++ ? ", " : opening);
        append_clause(text, &g_array_index(clauses, Clause, i), machines);
    }
    g_string_append(text, named ? ". " : "");
    return named > 0;
}

/* The machines that meet the job's requirements, or that accept it. */
static GPtrArray *sift(Board *board, Side side, const Ad *job, const GPtrArray *machines, bool when_empty,
                       GArray *failed)
{
    GPtrArray *passed = g_ptr_array_new();

    for (guint i = 0; i < machines->len; i++) {
        const Ad *machine = ad_of(machines->pdata[i], when_empty);
        if (try_clauses(board, side, side == SIDE_JOB ? job : machine, side == SIDE_JOB ? machine : job, failed))
            g_ptr_array_add(passed, machines->pdata[i]);
    }
    return passed;
}

static GArray *new_clauses(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Clause));
}

static void explain_requirements(Board *board, const Ad *job, const GPtrArray *all, const GPtrArray *large,
                                 GString *text)
{
    g_autoptr(GArray) on_all = new_clauses();
    g_autoptr(GArray) on_large = new_clauses();

    g_ptr_array_unref(sift(board, SIDE_JOB, job, all, true, on_all));
    g_ptr_array_unref(sift(board, SIDE_JOB, job, large, true, on_large));
    if (!append_clauses(text, "No machine meets this part of the job's requirements: ", on_all, all->len, all->len))
        append_clauses(text, "No machine that is large enough meets all of the job's requirements at once: ", on_large,
                       1, large->len);
    g_string_append(text, "Change its Requirements with `kuntur qedit`, or add a machine that meets them.");
}

static GPtrArray *all_machines(const Pool *pool)
{
    GPtrArray *all = g_ptr_array_sized_new(pool->machines.length);

    for (const GList *link = pool->machines.head; link; link = link->next)
        g_ptr_array_add(all, link->data);
    for (const GList *link = pool->models.head; link; link = link->next)
        g_ptr_array_add(all, link->data);
    return all;
}

WaitReason mismatch_explain(Board *board, const SchedJob *job, GString *text)
{
    g_autoptr(GArray) asks = list_asks(board, job->ad);
    g_autoptr(GPtrArray) all = all_machines(board->pool);
    g_autoptr(GPtrArray) large = large_enough(board, asks, job->ad, all, true);

    if (large->len == 0) {
        explain_asks(board, asks, job->ad, all, true, text);
        g_string_append(text, "Lower the request with `kuntur qedit`, or add a larger machine.");
        return WAITS_TOO_LARGE;
    }

    g_autoptr(GArray) unmet = new_clauses();
    g_autoptr(GPtrArray) wanted = sift(board, SIDE_JOB, job->ad, large, true, unmet);
    if (wanted->len == 0) {
        explain_requirements(board, job->ad, all, large, text);
        return WAITS_REQUIREMENTS;
    }

    g_autoptr(GArray) refusals = new_clauses();
    g_ptr_array_unref(sift(board, SIDE_MACHINE, job->ad, wanted, true, refusals));
    append_clauses(text, "Each machine that meets the job's requirements refuses it by its START: ", refusals, 1,
                   wanted->len);
    g_string_append(text, "It can start when a machine's START accepts it.");
    return WAITS_MACHINES_REFUSE;
}

void mismatch_explain_shortage(Board *board, const SchedJob *job, const GPtrArray *machines, GString *text)
{
    g_autoptr(GArray) asks = list_asks(board, job->ad);
    g_autoptr(GPtrArray) roomy = large_enough(board, asks, job->ad, machines, false);
    g_autoptr(GArray) failed = new_clauses();

    if (roomy->len == 0) {
        explain_asks(board, asks, job->ad, machines, false, text);
        return;
    }
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_ptr_array_unref(sift(board, side, job->ad, roomy, false, failed));
    append_clauses(text, "The machines with room do not match the job while they are in use: ", failed, 1, roomy->len);
}
