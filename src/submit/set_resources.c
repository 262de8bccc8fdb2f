/* What a job asks of a machine: cores, memory, disk, GPUs, and resources that a site names for itself. */
#include "submit/number.h"
#include "submit/setters.h"
#include "submit/unused.h"

static const char custom_prefix[] = "request_";

/* `undefined` withdraws a request, its default included. */
static const Given *read_request(Draft *draft, const char *command, const char *setting)
{
    const Given *given = setting ? draft_read_or(draft, command, setting) : draft_read(draft, command);

    draft->requests_vary |= draft->varies;
    return given && g_ascii_strcasecmp(given->text, "undefined") != 0 ? given : NULL;
}

void set_cpus(Draft *draft, const SubmitCommand *command)
{
    draft_set_expr(draft, command->attribute, read_request(draft, command->name, "JOB_DEFAULT_REQUESTCPUS"));
}

/* A size with an optional unit, or an expression that counts units. */
static void set_size(Draft *draft, const char *attribute, const Given *given, int64_t unit)
{
    int64_t size;
    g_autoptr(Expr) expr = NULL;

    if (!given)
        return;
    if (number_read_size(given->text, unit, &size))
        ad_set_int(draft->ad, name_intern(attribute), size);
    else if (g_ascii_isdigit(given->text[0]) && !(expr = expr_parse(given->text, SYNTAX_OLD, NULL)))
        draft_fail(draft, given,
                   "write a number and K, M, G or T, such as 4G or 512 MB, or an expression without units");
    else
        draft_set_expr(draft, attribute, given);
}

/* The sizes to ask for after each time that the job has outgrown the last; or one expression that gives the next. */
static void set_larger_sizes(Draft *draft, const char *request, const Given *given, const char *list, int64_t unit)
{
    g_autofree char *attribute = g_strconcat("Retry", request, NULL);
    g_autoptr(GString) sizes = g_string_new(NULL);
    int64_t last = 0;

    for (int64_t size; *list; last = size) {
        size_t length = strcspn(list, ",");
        g_autofree char *piece = g_strstrip(g_strndup(list, length));
        if (!number_read_size(piece, unit, &size))
            break;
        if (size <= last)
            draft_fail(draft, given, "each size must be larger than the one before it");
        list += length + (list[length] == ',');
        g_string_append_printf(sizes, "%" G_GINT64_FORMAT "%s", size, *list ? "," : "");
    }

    g_autofree char *text = g_strdup_printf("{%s%s}", sizes->str, list);
    draft_set_expr(draft, attribute, &(Given){given->name, text, given->origin});
}

/* As in 4,096 or 1,5G. */
static bool has_comma_within_number(const char *text)
{
    size_t digits = strspn(text, G_CSET_DIGITS);

    return digits < 3 && text[digits] == ',' && g_ascii_isdigit(text[digits + 1]);
}

/* `request_memory = 1G, 4G` is short for a request and a retry_request_memory. */
static void set_sized_request(Draft *draft, const SubmitCommand *command, const char *setting, int64_t unit)
{
    g_autofree char *retry_command = g_strconcat("retry_", command->name, NULL);
    const Given *given = read_request(draft, command->name, setting);
    const Given *retry = draft_read(draft, retry_command);
    const char *comma = given ? strchr(given->text, ',') : NULL;
    g_autofree char *first = comma ? g_strchomp(g_strndup(given->text, comma - given->text)) : NULL;
    int64_t size;

    if (first && number_read_size(first, unit, &size)) {
        ad_set_int(draft->ad, name_intern(command->attribute), size);
        set_larger_sizes(draft, command->attribute, given, comma + 1, unit);
        if (has_comma_within_number(given->text))
            draft_warn(draft, given,
                       "%s asks for %s at first, since a comma parts two sizes; write one as 4096 or 1.5G", given->name,
                       first);
        return;
    }
    set_size(draft, command->attribute, given, unit);
    if (retry)
        set_larger_sizes(draft, command->attribute, retry, retry->text, unit);
}

/* As in HTCondor, an increase without a maximum is made once. */
static void set_growth(Draft *draft, const SubmitCommand *command, int64_t unit)
{
    g_autofree char *increase_command = g_strconcat("retry_", command->name, "_increase", NULL);
    g_autofree char *maximum_command = g_strconcat("retry_", command->name, "_max", NULL);
    g_autofree char *next = g_strconcat("Next", command->attribute, NULL);
    g_autofree char *most = g_strconcat("Max", command->attribute, NULL);
    const Given *increase = draft_read(draft, increase_command);
    const Given *maximum = draft_read(draft, maximum_command);
    int64_t size;

    if (increase && number_read_size(increase->text, unit, &size))
        draft_compose(draft, next, "%s + %" G_GINT64_FORMAT, command->attribute, size);
    else
        draft_set_expr(draft, next, increase);
    if (increase && !maximum)
        ad_set_int(draft->ad, name_intern(most), ad_get_int(draft->ad, name_intern(next), 0));
    set_size(draft, most, maximum, unit);
}

void set_memory(Draft *draft, const SubmitCommand *command)
{
    set_sized_request(draft, command, "JOB_DEFAULT_REQUESTMEMORY", MEBIBYTE);
    set_growth(draft, command, MEBIBYTE);
}

void set_disk(Draft *draft, const SubmitCommand *command)
{
    set_sized_request(draft, command, "JOB_DEFAULT_REQUESTDISK", KIBIBYTE);
    set_growth(draft, command, KIBIBYTE);
}

/* CUDA writes version 12.1 as 12010, and cuda_version as 12001. */
static void set_version(Draft *draft, const char *attribute, const Given *given, unsigned minor_weight)
{
    g_auto(GStrv) parts = g_strsplit(given ? given->text : "", ".", 2);
    guint64 major;
    guint64 minor = 0;

    if (parts[0] && g_ascii_string_to_unsigned(parts[0], 10, 0, 999, &major, NULL) &&
        (!parts[1] || g_ascii_string_to_unsigned(parts[1], 10, 0, 99, &minor, NULL)))
        ad_set_int(draft->ad, name_intern(attribute), major * 1000 + minor * minor_weight);
    else
        draft_set_expr(draft, attribute, given);
}

void set_cuda_version(Draft *draft, const SubmitCommand *command)
{
    set_version(draft, command->attribute, read_request(draft, command->name, NULL), 1);
}

/* The user's constraint, then a clause for each bound on a property that it does not mention. */
static void set_gpu_constraint(Draft *draft, const Given *given)
{
    static const char *const bounds[][3] = {
        {"Capability", ">=", "GPUsMinCapability"},
        {"Capability", "<=", "GPUsMaxCapability"},
        {"GlobalMemoryMb", ">=", "GPUsMinMemory"},
        {"MaxSupportedVersion", ">=", "GPUsMinRuntime"},
    };
    g_autoptr(Expr) own = draft_expr(draft, given);
    g_autoptr(GString) clauses = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        if (ad_lookup(draft->ad, name_intern(bounds[i][2])) && !draft_mentions(own, bounds[i][0], SCOPE_TARGET))
            g_string_append_printf(clauses, " && %s %s %s", bounds[i][0], bounds[i][1], bounds[i][2]);
    }

    g_autofree char *operand = draft_operand(draft, given, false);
    if (!clauses->len)
        draft_set_expr(draft, "RequireGPUs", given);
    else
        draft_compose(draft, "RequireGPUs", "%s%s", operand ? operand : "",
                      clauses->str + (operand ? 0 : strlen(" &&")));
}

void set_gpus(Draft *draft, const SubmitCommand *command)
{
    const Given *given = read_request(draft, command->name, NULL);

    if (!given)
        return;
    draft_set_expr(draft, command->attribute, given);
    draft_set_expr(draft, "GPUsMinCapability", draft_read(draft, "gpus_minimum_capability"));
    draft_set_expr(draft, "GPUsMaxCapability", draft_read(draft, "gpus_maximum_capability"));
    set_size(draft, "GPUsMinMemory", draft_read(draft, "gpus_minimum_memory"), MEBIBYTE);
    set_version(draft, "GPUsMinRuntime", draft_read(draft, "gpus_minimum_runtime"), 10);
    set_gpu_constraint(draft, draft_read(draft, "require_gpus"));
    draft->requests_vary |= draft->varies;
}

/* HTCondor knows a few names for slips, and lets none of them keep a job waiting. */
bool names_custom_resource(Name macro)
{
    static const char *const slips[] = {"cpu", "gpu", "gpu_memory", "gpus_memory", NULL};
    g_autofree char *name = g_ascii_strdown(name_text(macro), -1);

    if (!g_str_has_prefix(name, custom_prefix) || submit_command_find(macro))
        return false;

    const char *resource = name + strlen(custom_prefix);
    return strlen(resource) > 1 && *resource != '_' && !g_strv_contains(slips, resource);
}

void set_custom_resource(Draft *draft, const SubmitCommand *command)
{
    const char *resource = command->name + strlen(custom_prefix);
    const Given *given = draft_macro(draft, name_intern(command->name));
    g_autofree char *attribute = g_strconcat("Request", resource, NULL);

    draft->requests_vary |= draft->varies;
    draft_set_expr(draft, attribute, given);
    /* The search for a near command is too slow to repeat for every job. */
    if (!given || g_str_equal(given->text, "0") || !g_hash_table_add(draft->warned, g_strdup(attribute)))
        return;

    g_autofree char *suggestion = unused_suggestion(command->name, 2);
    if (*suggestion)
        draft_warn(draft, given, "%s asks for a custom resource named %s%s", given->name, resource, suggestion);
}
