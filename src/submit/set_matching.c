/* Requirements and Rank: which machines a job takes, and which it prefers. */
#include "classad/inspect.h"
#include "classad/print.h"
#include "job/machine_history.h"
#include "submit/items.h"
#include "submit/setters.h"

static const char request_prefix[] = "Request";

void set_rank(Draft *draft, const SubmitCommand *command)
{
    draft_set_expr(draft, "Rank", draft_read_or(draft, command->name, "DEFAULT_RANK"));
}

void set_machine_history(Draft *draft, const SubmitCommand *command)
{
    const Given *list = draft_read(draft, command->name);
    const Given *length = draft_read(draft, "job_machine_attrs_history_length");
    g_auto(GStrv) names = items_split(list ? list->text : "", ", \t");
    int64_t runs = draft_int(draft, length, 0);

    if (g_strv_length(names) > MACHINE_HISTORY_LIMIT)
        draft_fail(draft, list, "name at most %d attributes", MACHINE_HISTORY_LIMIT);
    if (runs < 0 || runs > MACHINE_HISTORY_LIMIT)
        draft_fail(draft, length, "write a number of runs from 0 to %d", MACHINE_HISTORY_LIMIT);
    if (length)
        ad_set_int(draft->ad, name_intern("JobMachineAttrsHistoryLength"), runs);
    set_string(draft, command);
}

static void add_clause(GString *clauses, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void add_clause(GString *clauses, const char *format, ...)
{
    va_list arguments;

    g_string_append(clauses, clauses->len ? " && (" : "(");
    va_start(arguments, format);
    g_string_append_vprintf(clauses, format, arguments);
    va_end(arguments);
    g_string_append_c(clauses, ')');
}

static void add_given(Draft *draft, GString *clauses, const Given *given)
{
    g_autoptr(Expr) expr = draft_expr(draft, given);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!expr)
        return;
    if (draft_mentions(expr, "Requirements", SCOPE_MY))
        draft_fail(draft, given, "the expression refers to itself; write $(requirements) for its earlier value");
    expr_print(text, expr, SYNTAX_OLD);
    add_clause(clauses, "%s", text->str);
}

/* An image brings its own system. */
static void add_platform(Draft *draft, GString *clauses, const Expr *chosen)
{
    static const char *const systems[] = {"OpSys",          "OpSysAndVer", "OpSysLongName",
                                          "OpSysShortName", "OpSysName",   "OpSysLegacy"};
    const char *architecture = config_string(draft->config, "ARCH");
    const char *container = container_needs(draft);
    const char *system = container ? NULL : config_string(draft->config, "OPSYS");

    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++) {
        if (draft_mentions(chosen, systems[i], SCOPE_TARGET))
            system = NULL;
    }
    if (architecture && !draft_mentions(chosen, "Arch", SCOPE_TARGET))
        add_clause(clauses, "TARGET.Arch == \"%s\"", architecture);
    if (system)
        add_clause(clauses, "TARGET.OpSys == \"%s\"", system);
    if (container)
        g_string_append_printf(clauses, "%s%s", clauses->len ? " && " : "", container);
}

/* The scheduler knows the clauses in this very form, and compares their numbers without evaluating them. A request
 * for no more than `assured` needs none. */
static void add_resource(const Draft *draft, GString *clauses, const char *resource, double assured)
{
    g_autofree char *attribute = g_strconcat(request_prefix, resource, NULL);
    const Expr *request = ad_lookup(draft->ad, name_intern(attribute));
    Value value = {.type = VALUE_ERROR};
    double amount;

    if (!request)
        return;
    if (expr_as_literal(request, &value) &&
        (value.type == VALUE_UNDEFINED || (value_to_real(&value, &amount) && amount <= assured)))
        return;
    if (g_str_equal(resource, "GPUs") && ad_lookup(draft->ad, name_intern("RequireGPUs")))
        add_clause(clauses, "countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= %s", attribute);
    else
        add_clause(clauses, "TARGET.%s >= %s", resource, attribute);
}

/* A request in quotes is a pattern for the machine's attribute. */
static void add_custom_resources(const Draft *draft, GString *clauses, const Expr *chosen)
{
    for (guint i = 0; i < draft->resources->len; i++) {
        const char *resource = strchr(name_text(g_array_index(draft->resources, Name, i)), '_') + 1;
        g_autofree char *attribute = g_strconcat(request_prefix, resource, NULL);
        if (draft_mentions(chosen, resource, SCOPE_TARGET))
            continue;
        if (ad_get_string(draft->ad, name_intern(attribute), NULL))
            add_clause(clauses, "regexp(%s, TARGET.%s)", attribute, resource);
        else
            add_resource(draft, clauses, resource, 0);
    }
}

/* A job that runs beside the server needs neither a shared file system nor a transfer. */
static void add_file_access(Draft *draft, GString *clauses, const Expr *chosen)
{
    static const char shared[] = "TARGET.FileSystemDomain == MY.FileSystemDomain";
    static const char transfers[] = "TARGET.HasFileTransfer";
    bool always = always_transfers(draft);
    bool names_domain = draft_mentions(chosen, "FileSystemDomain", SCOPE_TARGET);

    if (universe_is(draft, "local") || universe_is(draft, "scheduler"))
        return;
    if (g_str_equal(ad_get_string(draft->ad, ATTR(ShouldTransferFiles), ""), "NO")) {
        if (!names_domain)
            add_clause(clauses, "%s", shared);
    } else if (!draft_mentions(chosen, "HasFileTransfer", SCOPE_TARGET)) {
        if (names_domain || always)
            add_clause(clauses, "%s", transfers);
        else
            add_clause(clauses, "(%s) || (%s)", shared, transfers);
    }
}

static void add_needs(Draft *draft, GString *clauses)
{
    g_autoptr(Expr) chosen = clauses->len ? expr_parse(clauses->str, SYNTAX_OLD, NULL) : NULL;

    add_platform(draft, clauses, chosen);
    add_resource(draft, clauses, "Disk", 0);
    add_resource(draft, clauses, "Memory", 0);
    if (!draft_mentions(chosen, "Cpus", SCOPE_TARGET))
        add_resource(draft, clauses, "Cpus", 1);
    if (!draft_mentions(chosen, "GPUs", SCOPE_TARGET))
        add_resource(draft, clauses, "GPUs", 0);
    add_custom_resources(draft, clauses, chosen);
    add_file_access(draft, clauses, chosen);
    if (ad_lookup(draft->ad, name_intern("CUDAVersion")))
        g_string_append(clauses, " && CUDAVersion <= TARGET.CUDAMaxSupportedVersion");
}

void set_requirements(Draft *draft, G_GNUC_UNUSED const SubmitCommand *command)
{
    const Given *given = draft_read(draft, "requirements");
    g_autoptr(GString) clauses = g_string_new(NULL);

    if (draft_macro(draft, name_intern("MY.Requirements"))) {
        if (given)
            draft_warn(draft, given, "%s is ignored, because +Requirements replaces it", given->name);
        return;
    }
    draft->varies |= draft->requests_vary;
    add_given(draft, clauses, given);
    add_given(draft, clauses, draft_setting(draft, "APPEND_REQUIREMENTS"));
    add_needs(draft, clauses);
    draft_compose(draft, "Requirements", "%s", clauses->str);
}
