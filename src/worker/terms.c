#include "worker/terms.h"
#include "job/words.h"

static Expr *take_expr(const Config *config, const char *setting)
{
    const Expr *expr = config_expr(config, setting);

    return expr ? expr_ref(expr) : NULL;
}

static Expr *read_memory_limit(const Config *config)
{
    const char *policy = config_string(config, "CGROUP_MEMORY_LIMIT_POLICY");

    if (g_str_equal(policy, "hard"))
        return expr_parse("MY.Memory", SYNTAX_OLD, NULL);
    return g_str_equal(policy, "custom") ? take_expr(config, "CGROUP_HARD_MEMORY_LIMIT_EXPR") : NULL;
}

static GStrv read_environment(const Config *config, GError **error)
{
    static const char setting[] = "STARTER_JOB_ENVIRONMENT";
    const char *text = config_string(config, setting);
    GStrv environment = words_read_environment(text ? text : "", error);

    if (!environment) {
        Origin origin = config_origin(config, setting);
        g_prefix_error(error, "%s: ", setting);
        error_locate(error, &origin);
    }
    return environment;
}

Terms *terms_read(const Config *config, const MachineSurvey *survey, GError **error)
{
    g_autoptr(Terms) terms = g_new(Terms, 1);

    *terms = (Terms){
        .sample_interval = config_real(config, "STARTER_UPDATE_INTERVAL"),
        .preempt = take_expr(config, "PREEMPT"),
        .want_hold = take_expr(config, "WANT_HOLD"),
        .hold_reason = take_expr(config, "WANT_HOLD_REASON"),
        .hold_subcode = take_expr(config, "WANT_HOLD_SUBCODE"),
        .memory_limit = read_memory_limit(config),
        .assures_memory = g_str_equal(config_string(config, "CGROUP_MEMORY_LIMIT_POLICY"), "soft"),
        .networks = g_strdupv((char **)config_list(config, "DOCKER_NETWORKS")),
        .cgroup = survey->cgroup,
        .runtimes = survey->runtimes,
    };
    if (!(terms->machine = machine_describe(config, survey, error)) ||
        !(terms->environment = read_environment(config, error)))
        return NULL;
    return g_steal_pointer(&terms);
}

void terms_free(Terms *terms)
{
    g_clear_pointer(&terms->machine, ad_unref);
    g_clear_pointer(&terms->preempt, expr_unref);
    g_clear_pointer(&terms->want_hold, expr_unref);
    g_clear_pointer(&terms->hold_reason, expr_unref);
    g_clear_pointer(&terms->hold_subcode, expr_unref);
    g_clear_pointer(&terms->memory_limit, expr_unref);
    g_strfreev(terms->networks);
    g_strfreev(terms->environment);
    g_free(terms);
}

bool terms_offer_the_same(const Terms *one, const Terms *other)
{
    for (size_t i = 0; i < ad_size(one->machine); i++) {
        const Attribute *attribute = ad_attribute(one->machine, i);
        const Expr *counterpart = ad_lookup(other->machine, attribute->name);
        if (!counterpart || !expr_equal(attribute->expr, counterpart))
            return false;
    }
    return ad_size(one->machine) == ad_size(other->machine);
}
