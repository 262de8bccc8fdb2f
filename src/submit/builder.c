#include "submit/builder.h"
#include "submit/commands.h"
#include "submit/setters.h"

enum { MOST_RESOURCES = 1000 };

/* One run of a setter. A custom attribute that does not vary keeps its result, because it still has to override
 * the commands that do. */
typedef struct {
    Setter *set;
    SubmitCommand command;
    Ad *result;
} Step;

struct Builder {
    Draft draft;
    Expr *undefined;
    Ad *cluster;
    GArray *attributes; /* of Name: the macros so far that set a custom attribute */
    size_t macros_seen;
    Ad *fixed;       /* what the jobs of this statement share; NULL before its first job */
    GArray *steps;   /* of Step: what each of them needs anew */
    GArray *changed; /* of Name: where `fixed` departs from the cluster's ad */
};

static void step_clear(void *step)
{
    g_clear_pointer(&((Step *)step)->result, ad_unref);
}

Builder *builder_new(const MacroTable *macros, const SubmitOptions *options, const Config *config, GPtrArray *warnings)
{
    Builder *builder = g_new0(Builder, 1);

    draft_init(&builder->draft, macros, options, config, warnings);
    builder->undefined = expr_new_value(&(Value){.type = VALUE_UNDEFINED});
    builder->attributes = g_array_new(FALSE, FALSE, sizeof(Name));
    builder->changed = g_array_new(FALSE, FALSE, sizeof(Name));
    builder->steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(builder->steps, step_clear);
    return builder;
}

void builder_free(Builder *builder)
{
    draft_clear(&builder->draft);
    expr_unref(builder->undefined);
    g_clear_pointer(&builder->cluster, ad_unref);
    g_clear_pointer(&builder->fixed, ad_unref);
    g_array_unref(builder->attributes);
    g_array_unref(builder->changed);
    g_array_unref(builder->steps);
    g_free(builder);
}

void builder_start(Builder *builder, const Origin *statement)
{
    const MacroTable *macros = builder->draft.macros;

    builder->draft.statement = *statement;
    g_clear_pointer(&builder->fixed, ad_unref);
    for (; builder->macros_seen < macro_table_size(macros); builder->macros_seen++) {
        Name name = macro_table_at(macros, builder->macros_seen)->name;
        if (names_custom_attribute(name))
            g_array_append_val(builder->attributes, name);
        else if (names_custom_resource(name))
            g_array_append_val(builder->draft.resources, name);
    }
    if (builder->draft.resources->len > MOST_RESOURCES && !builder->draft.error)
        fail_at(&builder->draft.error, statement, "the job requests more resources than the limit of %d",
                MOST_RESOURCES);
}

static void run_step(Draft *draft, const Step *step, Ad *ad)
{
    draft->ad = ad;
    draft->varies = false;
    if (step->result)
        ad_update(ad, step->result);
    else if (!draft->error)
        step->set(draft, &step->command);
    g_ptr_array_set_size(draft->given, 0);
}

/* Runs a step for a statement's first job, and finds out whether the others need it. */
static void plan_step(Builder *builder, Step step, Ad *job)
{
    g_autoptr(Ad) result = ad_new(job);

    run_step(&builder->draft, &step, result);
    ad_set_parent(result, NULL);
    if (!builder->draft.varies) {
        ad_update(builder->fixed, result);
        if (step.set != set_custom_attribute)
            return;
        step.result = ad_ref(result);
    }
    ad_update(job, result);
    g_array_append_val(builder->steps, step);
}

static void plan_macros(Builder *builder, const GArray *names, Setter *set, Ad *job)
{
    for (guint i = 0; i < names->len; i++)
        plan_step(builder, (Step){.set = set, .command.name = name_text(g_array_index(names, Name, i))}, job);
}

/* The result holds what varies, and has the rest as its parent. */
static Ad *draft_first_job(Builder *builder)
{
    builder->fixed = ad_new(NULL);
    builder->draft.requests_vary = false;
    g_array_set_size(builder->steps, 0);

    Ad *job = ad_new(builder->fixed);
    plan_step(builder, (Step){.set = set_defaults}, job);
    for (const SubmitCommand *command = submit_commands; command->name; command++) {
        if (command->set)
            plan_step(builder, (Step){.set = command->set, .command = *command}, job);
    }
    plan_macros(builder, builder->draft.resources, set_custom_resource, job);
    plan_macros(builder, builder->attributes, set_custom_attribute, job);
    plan_step(builder, (Step){.set = set_requirements}, job);
    return job;
}

static Ad *draft_next_job(Builder *builder)
{
    Ad *job = ad_new(builder->fixed);

    for (guint i = 0; i < builder->steps->len; i++)
        run_step(&builder->draft, &g_array_index(builder->steps, Step, i), job);
    return job;
}

static bool is_sound(Builder *builder, GError **error)
{
    if (!builder->draft.error)
        return true;
    g_propagate_error(error, g_steal_pointer(&builder->draft.error));
    return false;
}

bool builder_rehearse(Builder *builder, GError **error)
{
    builder->draft.rehearsal = true;
    ad_unref(draft_first_job(builder));
    builder->draft.rehearsal = false;
    g_clear_pointer(&builder->fixed, ad_unref);
    return is_sound(builder, error);
}

/* What a job must hold for itself under this name, borrowed; NULL if the cluster's ad will do. */
static const Expr *departure(const Builder *builder, const Ad *whole, Name name)
{
    const Expr *own = ad_lookup(whole, name);
    const Expr *shared = ad_lookup(builder->cluster, name);

    if (own == shared || (own && shared && expr_equal(own, shared)))
        return NULL;
    return own ? own : builder->undefined;
}

static void list_changes(Builder *builder)
{
    g_array_set_size(builder->changed, 0);
    for (size_t i = 0; i < ad_size(builder->cluster); i++) {
        Name name = ad_attribute(builder->cluster, i)->name;
        if (departure(builder, builder->fixed, name))
            g_array_append_val(builder->changed, name);
    }
    for (size_t i = 0; i < ad_size(builder->fixed); i++) {
        Name name = ad_attribute(builder->fixed, i)->name;
        if (!ad_lookup(builder->cluster, name))
            g_array_append_val(builder->changed, name);
    }
}

static void keep_departure(const Builder *builder, Ad *job, const Ad *whole, Name name)
{
    const Expr *expr = departure(builder, whole, name);

    if (expr)
        ad_set(job, name, expr_ref(expr));
}

Ad *builder_job(Builder *builder, JobId id, GError **error)
{
    bool first = !builder->fixed;
    g_autoptr(Ad) whole = first ? draft_first_job(builder) : draft_next_job(builder);

    if (!is_sound(builder, error))
        return NULL;
    if (first) {
        ad_set_int(builder->fixed, ATTR(ClusterId), id.cluster);
        if (!builder->cluster)
            builder->cluster = ad_flatten(whole);
        list_changes(builder);
    }

    Ad *job = ad_new(builder->cluster);
    ad_set_int(job, ATTR(ProcId), id.proc);
    for (guint i = 0; i < builder->changed->len; i++)
        keep_departure(builder, job, whole, g_array_index(builder->changed, Name, i));
    for (size_t i = 0; i < ad_size(whole); i++)
        keep_departure(builder, job, whole, ad_attribute(whole, i)->name);
    return job;
}
