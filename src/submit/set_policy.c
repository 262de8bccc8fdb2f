/* Whom a job is charged to, and when it waits, stops and runs again. */
#include "classad/inspect.h"
#include "job/cron.h"
#include "job/status.h"
#include "submit/items.h"
#include "submit/number.h"
#include "submit/setters.h"

#include <signal.h>

enum { DEFAULT_RETRIES = 2, DEFAULT_PREPARATION_SECONDS = 300 };

static const char nice_group[] = "nice-user";

void set_hold(Draft *draft, const SubmitCommand *command)
{
    bool held = draft_bool(draft, draft_read(draft, command->name), false);

    ad_set_int(draft->ad, ATTR(JobStatus), held ? JOB_HELD : JOB_IDLE);
    if (!held)
        return;
    ad_set_int(draft->ad, ATTR(NumHolds), 1);
    draft_compose(draft, "NumHoldsByReason", "[SubmittedOnHold = 1]");
    ad_set_int(draft->ad, ATTR(HoldReasonCode), REASON_SUBMITTED_ON_HOLD);
    ad_set_string(draft->ad, ATTR(HoldReason), "submitted on hold at user's request");
}

static const char *submitter_name(Draft *draft, const Given *given, const char *fallback)
{
    if (given && strpbrk(given->text, " \t\n"))
        draft_fail(draft, given, "the name cannot hold a blank");
    return given ? given->text : fallback;
}

void set_accounting(Draft *draft, const SubmitCommand *command)
{
    const Given *given_nice = draft_read(draft, "nice_user");
    const Given *given_user = draft_read(draft, "accounting_group_user");
    bool nice = draft_bool(draft, given_nice, false);
    const char *group = submitter_name(draft, draft_read(draft, command->name), nice ? nice_group : NULL);
    const char *user = submitter_name(draft, given_user, draft->owner);

    if (nice && !g_str_equal(group, nice_group))
        draft_warn(draft, given_nice, "%s is ignored, because the job has an accounting_group", given_nice->name);
    if (nice) {
        draft_read(draft, "max_job_retirement_time");
        ad_set_int(draft->ad, ATTR(MaxJobRetirementTime), 0);
    }
    if (!group && !given_user)
        return;

    g_autofree char *submitter = group ? g_strconcat(group, ".", user, NULL) : g_strdup(user);
    if (group)
        ad_set_string(draft->ad, ATTR(AcctGroup), group);
    ad_set_string(draft->ad, ATTR(AcctGroupUser), user);
    ad_set_string(draft->ad, ATTR(AccountingGroup), submitter);
}

static void set_limit_list(Draft *draft, const Given *given)
{
    g_autofree char *folded = g_ascii_strdown(given->text, -1);
    g_auto(GStrv) limits = items_split(folded, ", \t\n");

    for (char **limit = limits; *limit; limit++) {
        if (!g_regex_match_simple("^[a-z_]\\w*(\\.[a-z_]\\w*)?(:.*)?$", *limit, G_REGEX_RAW, 0))
            draft_fail(draft, given, "\"%s\" is not a limit; write it like licence or database.read:2", *limit);
    }

    g_autofree char *text = items_join_sorted(limits);
    ad_set_string(draft->ad, ATTR(ConcurrencyLimits), text);
}

void set_concurrency_limits(Draft *draft, const SubmitCommand *command)
{
    const Given *list = draft_read(draft, command->name);
    const Given *expression = draft_read(draft, "concurrency_limits_expr");

    if (list && expression)
        draft_fail(draft, expression, "concurrency_limits is set too; remove one of them");
    else if (list)
        set_limit_list(draft, list);
    else
        draft_set_expr(draft, "ConcurrencyLimits", expression);
}

void set_per_machine(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    const Given *key = draft_read(draft, "max_per_machine_key");
    int64_t most = draft_int(draft, given, 1);
    g_autofree char *kind = key ? draft_unquote(key->text) : NULL;

    if (most < 1)
        draft_fail(draft, given, "the job could start nowhere; write 1 or more");
    if (key && !given)
        draft_fail(draft, key, "this needs max_per_machine, which says how many of the kind may share a machine");
    if (given)
        ad_set_int(draft->ad, ATTR(MaxPerMachine), most);
    if (kind)
        ad_set_string(draft->ad, ATTR(MaxPerMachineKey), kind);
}

void set_lease(Draft *draft, const SubmitCommand *command)
{
    draft_set_expr(draft, command->attribute, draft_read_or(draft, command->name, "JOB_DEFAULT_LEASE_DURATION"));
}

void set_signal(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    int64_t wanted = 0;

    if (!given)
        return;
    number_read_int(given->text, &wanted);
    for (int number = 1; number < NSIG; number++) {
        g_autofree char *name = sigabbrev_np(number) ? g_strconcat("SIG", sigabbrev_np(number), NULL) : NULL;
        if (name && (number == wanted || g_ascii_strcasecmp(name, given->text) == 0)) {
            ad_set_string(draft->ad, name_intern(command->attribute), name);
            return;
        }
    }
    draft_fail(draft, given, "write a signal's name or number, such as SIGTERM or 15");
}

static void add_alternative(Draft *draft, GString *condition, const Given *given)
{
    g_autofree char *operand = draft_operand(draft, given, true);

    if (operand)
        g_string_append_printf(condition, " || %s", operand);
}

/* HTCondor has no other means of retrying than to keep OnExitRemove false. */
void set_exit_policy(Draft *draft, const SubmitCommand *command)
{
    const Given *leave = draft_read(draft, command->name);
    const Given *retries = draft_read(draft, "max_retries");
    const Given *success = draft_read(draft, "success_exit_code");
    const Given *until = draft_read(draft, "retry_until");
    g_autoptr(GString) condition = g_string_new(success ? "JobSuccessExitCode" : "0");
    int64_t last_code;

    if (retries || success || until) {
        if (until && number_read_int(until->text, &last_code))
            g_string_append_printf(condition, " || ExitCode =?= %" G_GINT64_FORMAT, last_code);
        else
            add_alternative(draft, condition, until);
        add_alternative(draft, condition, leave);
        draft_compose(draft, "OnExitRemove", "NumJobCompletions > JobMaxRetries || ExitCode =?= %s", condition->str);
        ad_set_int(draft->ad, name_intern("JobMaxRetries"), draft_int(draft, retries, DEFAULT_RETRIES));
        ad_set_bool(draft->ad, ATTR(OnExitHold), false);
    } else {
        draft_set_expr(draft, "OnExitRemove", leave);
    }
    if (success)
        ad_set_int(draft->ad, ATTR(JobSuccessExitCode), draft_int(draft, success, 0));
    draft_set_expr(draft, "OnExitHold", draft_read(draft, "on_exit_hold"));
}

void set_checkpoint(Draft *draft, const SubmitCommand *command)
{
    set_int(draft, command);
    if (draft_read(draft, command->name))
        ad_set_bool(draft->ad, name_intern("WantFTOnCheckpoint"), true);
}

static void set_seconds(Draft *draft, const char *attribute, const Given *given)
{
    g_autoptr(Expr) expr = draft_expr(draft, given);
    Value value;
    int64_t seconds = 0;

    if (!expr)
        return;
    if ((expr_as_literal(expr, &value) && value.type != VALUE_INT) ||
        (number_read_int(given->text, &seconds) && seconds < 0))
        draft_fail(draft, given, "write a whole number of seconds, or an expression that gives one");
    ad_set(draft->ad, name_intern(attribute), g_steal_pointer(&expr));
}

/* Returns whether the job has a schedule. */
static bool set_schedule(Draft *draft)
{
    static const char *const fields[] = {"cron_minute", "cron_hour", "cron_day_of_week", "cron_month",
                                         "cron_day_of_month"};
    g_autoptr(GError) error = NULL;
    const Given *last = NULL;
    int64_t start;

    for (size_t i = 0; i < G_N_ELEMENTS(fields) && !error; i++) {
        Name attribute = name_intern(submit_command_find(name_intern(fields[i]))->attribute);
        const Given *given = draft_read(draft, fields[i]);
        if (!given)
            continue;
        last = given;
        ad_set_string(draft->ad, attribute, given->text);
        cron_check_field(attribute, given->text, &error);
    }
    if (last && (error || !cron_next_start(draft->ad, draft->time, &start, &error)))
        draft_fail(draft, last, "%s", error->message);
    return last;
}

void set_deferral(Draft *draft, const SubmitCommand *command)
{
    const Given *time = draft_read(draft, command->name);
    bool deferred = set_schedule(draft) || time;

    set_seconds(draft, command->attribute, time);
    if (!deferred)
        return;
    ad_set_int(draft->ad, ATTR(DeferralWindow), 0);
    ad_set_int(draft->ad, name_intern("DeferralPrepTime"), DEFAULT_PREPARATION_SECONDS);
    set_seconds(draft, "DeferralWindow", draft_read(draft, "deferral_window"));
    set_seconds(draft, "DeferralPrepTime", draft_read(draft, "deferral_prep_time"));
}

void set_notification(Draft *draft, const SubmitCommand *command)
{
    static const char *const by_number[] = {"Never", "Always", "Complete", "Error", "Start", NULL};
    const Given *given = draft_read_or(draft, command->name, "JOB_DEFAULT_NOTIFICATION");

    if (given)
        ad_set_int(draft->ad, name_intern(command->attribute), draft_choice(draft, given, by_number, 0));
}
