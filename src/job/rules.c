#include "job/rules.h"
#include "classad/eval.h"
#include "classad/print.h"
#include "job/attr.h"
#include "job/meter.h"
#include "job/secrets.h"
#include "job/state.h"

typedef enum { PERIODIC_HOLD, PERIODIC_RELEASE, PERIODIC_REMOVE, PERIODIC_VACATE, EXIT_HOLD, EXIT_REMOVE, KINDS } Kind;

static const struct {
    const Name *attribute;
    const char *setting;
    JobAction action;
    bool fires_on; /* the value that calls for the action */
} kinds[KINDS] = {
    [PERIODIC_HOLD] = {&ATTR(PeriodicHold), "SYSTEM_PERIODIC_HOLD", ACTION_HOLD, true},
    [PERIODIC_RELEASE] = {&ATTR(PeriodicRelease), "SYSTEM_PERIODIC_RELEASE", ACTION_RELEASE, true},
    [PERIODIC_REMOVE] = {&ATTR(PeriodicRemove), "SYSTEM_PERIODIC_REMOVE", ACTION_REMOVE, true},
    [PERIODIC_VACATE] = {&ATTR(PeriodicVacate), "SYSTEM_PERIODIC_VACATE", ACTION_VACATE, true},
    [EXIT_HOLD] = {&ATTR(OnExitHold), "SYSTEM_ON_EXIT_HOLD", ACTION_HOLD, true},
    [EXIT_REMOVE] = {&ATTR(OnExitRemove), "SYSTEM_ON_EXIT_REMOVE", ACTION_VACATE, false},
};

/* A start may take this long to be decided, so even a window of 0 allows it. */
enum { DEFERRAL_SLACK = 2 };

typedef struct {
    char *name;
    Expr *condition, *reason, *subcode; /* the last two may be NULL */
} SystemRule;

struct JobRules {
    GArray *of_kind[KINDS];
};

static void system_rule_clear(void *item)
{
    SystemRule *rule = item;

    g_free(rule->name);
    expr_unref(rule->condition);
    g_clear_pointer(&rule->reason, expr_unref);
    g_clear_pointer(&rule->subcode, expr_unref);
}

static Expr *setting_expr(const Config *config, const char *name, const char *suffix)
{
    g_autofree char *setting = g_strconcat(name, suffix, NULL);
    const Expr *expr = config_expr(config, setting);

    return expr ? expr_ref(expr) : NULL;
}

static void add_rule(GArray *rules, const Config *config, const char *name)
{
    if (!config_expr(config, name))
        return;
    SystemRule rule = {g_strdup(name), setting_expr(config, name, ""), setting_expr(config, name, "_REASON"),
                       setting_expr(config, name, "_SUBCODE")};
    g_array_append_val(rules, rule);
}

JobRules *job_rules_new(const Config *config)
{
    JobRules *rules = g_new(JobRules, 1);

    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autofree char *tags = g_strconcat(kinds[kind].setting, "_NAMES", NULL);
        rules->of_kind[kind] = g_array_new(FALSE, FALSE, sizeof(SystemRule));
        g_array_set_clear_func(rules->of_kind[kind], system_rule_clear);
        for (const char *const *tag = config_list(config, tags); *tag; tag++) {
            g_autofree char *name = g_strconcat(kinds[kind].setting, "_", *tag, NULL);
            add_rule(rules->of_kind[kind], config, name);
        }
        add_rule(rules->of_kind[kind], config, kinds[kind].setting);
    }
    return rules;
}

void job_rules_free(JobRules *rules)
{
    for (Kind kind = 0; kind < KINDS; kind++)
        g_array_unref(rules->of_kind[kind]);
    g_free(rules);
}

/* Expressions */

typedef struct {
    const JobRules *rules;
    const Ad *job;
    Order *order;
} Trial;

static bool fires(const Trial *trial, Kind kind, const Expr *condition)
{
    bool result;

    if (!condition)
        return false;
    g_auto(Value) value = expr_eval(condition, trial->job, NULL, NULL);
    return value_to_bool(&value, &result) && result == kinds[kind].fires_on;
}

/* Returns true. The words of the default reason are HTCondor's, since scripts match on them. */
static bool give_order(const Trial *trial, Kind kind, const char *source, const SystemRule *rule, ReasonCode code)
{
    g_autoptr(Ad) masked = rule->reason ? secrets_mask(trial->job) : NULL;
    g_auto(Value) reason = rule->reason ? expr_eval(rule->reason, masked, NULL, NULL) : (Value){0};
    g_auto(Value) subcode = rule->subcode ? expr_eval(rule->subcode, trial->job, NULL, NULL) : (Value){0};
    GString *text = g_string_new(reason.type == VALUE_STRING ? reason.string : "");
    int64_t number = 0;

    if (!text->len) {
        g_string_printf(text, "The %s %s expression '", source, rule->name);
        expr_print(text, rule->condition, SYNTAX_OLD);
        g_string_append_printf(text, "' evaluated to %s", kinds[kind].fires_on ? "TRUE" : "FALSE");
    }
    value_to_int(&subcode, &number);
    if (kinds[kind].action == ACTION_VACATE)
        code = kind == PERIODIC_VACATE ? REASON_POLICY_VACATE : REASON_UNSPECIFIED;
    *trial->order = (Order){kinds[kind].action, g_string_free(text, FALSE), code, (int)number};
    return true;
}

static Expr *companion(const Ad *job, const char *name, const char *suffix)
{
    g_autofree char *attribute = g_strconcat(name, suffix, NULL);

    return (Expr *)ad_lookup(job, name_intern(attribute));
}

static bool try_kind(const Trial *trial, Kind kind)
{
    const GArray *system = trial->rules->of_kind[kind];
    const Expr *own = ad_lookup(trial->job, *kinds[kind].attribute);

    if (fires(trial, kind, own)) {
        const char *name = name_text(*kinds[kind].attribute);
        SystemRule rule = {(char *)name, (Expr *)own, companion(trial->job, name, "Reason"),
                           companion(trial->job, name, "SubCode")};
        return give_order(trial, kind, "job attribute", &rule, REASON_JOB_POLICY);
    }
    for (guint i = 0; i < system->len; i++) {
        const SystemRule *rule = &g_array_index(system, SystemRule, i);
        if (fires(trial, kind, rule->condition))
            return give_order(trial, kind, "system macro", rule, REASON_SYSTEM_POLICY);
    }
    return false;
}

static bool try_periodic(const Trial *trial, Kind kind)
{
    return job_allows(trial->job, kinds[kind].action) && try_kind(trial, kind);
}

static bool try_timer(const Ad *job, int64_t now, Order *order)
{
    int64_t timer = ad_get_int(job, ATTR(TimerRemove), -1);

    if (timer < 0 || now <= timer || !job_allows(job, ACTION_REMOVE))
        return false;
    *order =
        (Order){ACTION_REMOVE, g_strdup("The time in the job attribute TimerRemove has passed"), REASON_JOB_POLICY, 0};
    return true;
}

bool job_rules_periodic(const JobRules *rules, const Ad *job, int64_t now, Order *order)
{
    g_autoptr(Ad) current = meter_as_of(job, now);
    Trial trial = {rules, current, order};
    bool held_by_user = ad_get_int(job, ATTR(HoldReasonCode), 0) == REASON_USER_REQUEST;

    return try_timer(job, now, order) || try_periodic(&trial, PERIODIC_HOLD) ||
           (!held_by_user && try_periodic(&trial, PERIODIC_RELEASE)) || try_periodic(&trial, PERIODIC_REMOVE) ||
           try_periodic(&trial, PERIODIC_VACATE);
}

bool job_rules_on_exit(const JobRules *rules, const Ad *job, Order *order)
{
    Trial trial = {rules, job, order};

    return try_kind(&trial, PERIODIC_HOLD) || try_kind(&trial, PERIODIC_REMOVE) || try_kind(&trial, EXIT_HOLD) ||
           try_kind(&trial, EXIT_REMOVE);
}

/* Limits of time */

static int64_t deadline_of(const Ad *job, int64_t from, Name duration)
{
    int64_t seconds = ad_get_int(job, duration, -1);

    return from < 0 || seconds < 0 || seconds > INT64_MAX - from ? INT64_MAX : from + seconds;
}

static int64_t run_deadline(const Ad *job)
{
    return deadline_of(job, ad_get_int(job, ATTR(JobCurrentStartDate), -1), ATTR(AllowedJobDuration));
}

/* Each leg of a job that checkpoints itself gets the whole duration. */
static int64_t execution_deadline(const Ad *job)
{
    int64_t start = ad_get_int(job, ATTR(JobCurrentStartExecutingDate), -1);
    int64_t from = start < 0 ? -1 : MAX(start, ad_get_int(job, ATTR(JobLastCheckpointTime), 0));

    return deadline_of(job, from, ATTR(AllowedExecuteDuration));
}

int64_t job_deadline(const Ad *job)
{
    return MIN(run_deadline(job), execution_deadline(job));
}

/* As HTCondor words it: 05:00, 2:05:00 or 3+02:05:00. */
static char *duration_text(int64_t seconds)
{
    int days = (int)MIN(seconds / 86400, INT_MAX), hours = (int)(seconds / 3600 % 24);
    int minutes = (int)(seconds / 60 % 60), rest = (int)(seconds % 60);

    if (days)
        return g_strdup_printf("%d+%02d:%02d:%02d", days, hours, minutes, rest);
    return hours ? g_strdup_printf("%d:%02d:%02d", hours, minutes, rest) : g_strdup_printf("%02d:%02d", minutes, rest);
}

bool job_is_overdue(const Ad *job, int64_t now, Order *order)
{
    if (now <= job_deadline(job) || !job_allows(job, ACTION_HOLD))
        return false;

    bool whole = now > run_deadline(job);
    g_autofree char *limit =
        duration_text(ad_get_int(job, whole ? ATTR(AllowedJobDuration) : ATTR(AllowedExecuteDuration), 0));
    *order = (Order){
        .action = ACTION_HOLD,
        .reason = g_strdup_printf("The job exceeded allowed %s duration of %s", whole ? "job" : "execute", limit),
        .code = whole ? REASON_JOB_DURATION : REASON_EXECUTE_DURATION,
    };
    return true;
}

bool job_missed_deferral(const Ad *job, int64_t now, Order *order)
{
    int64_t wanted = ad_get_int(job, ATTR(DeferralTime), -1);

    if (wanted < 0 || !job_is_waiting(job))
        return false;

    int64_t window = ad_get_int(job, ATTR(DeferralWindow), 0);
    if (now - wanted <= MAX(window, DEFERRAL_SLACK))
        return false;
    *order = (Order){
        .action = ACTION_HOLD,
        .reason = g_strdup_printf("Job missed deferred execution time by %" G_GINT64_FORMAT
                                  " seconds; deferral_window allows %" G_GINT64_FORMAT,
                                  now - wanted, window),
        .code = REASON_MISSED_DEFERRAL,
    };
    return true;
}
