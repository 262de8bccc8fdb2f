/* The setters that serve many commands, a job's defaults, and the attributes that a user sets by name. */
#include "base/version.h"
#include "submit/files.h"
#include "submit/items.h"
#include "submit/setters.h"

static const char custom_prefix[] = "MY.";

void set_bool(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);

    if (given)
        ad_set_bool(draft->ad, name_intern(command->attribute), draft_bool(draft, given, false));
}

void set_int(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);

    if (given)
        ad_set_int(draft->ad, name_intern(command->attribute), draft_int(draft, given, 0));
}

void set_expr(Draft *draft, const SubmitCommand *command)
{
    draft_set_expr(draft, command->attribute, draft_read(draft, command->name));
}

void set_string(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);

    if (given)
        ad_set_string(draft->ad, name_intern(command->attribute), given->text);
}

void set_unquoted(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    g_autofree char *text = given ? draft_unquote(given->text) : NULL;

    if (text && *text)
        ad_set_string(draft->ad, name_intern(command->attribute), text);
}

void set_list(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);

    if (!given)
        return;

    g_auto(GStrv) items = items_split(given->text, ", \t\n");
    g_autofree char *text = g_strjoinv(",", items);
    ad_set_string(draft->ad, name_intern(command->attribute), text);
}

void set_path(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    g_autofree char *path = given ? files_in_initial_folder(draft, given->text) : NULL;

    if (path)
        ad_set_string(draft->ad, name_intern(command->attribute), path);
}

void set_nothing(Draft *draft, const SubmitCommand *command)
{
    draft_read(draft, command->name);
}

/* Users' policy expressions read these before the first run, and would be undefined without them. */
static void set_counters(Ad *ad)
{
    static const char *const integers[] = {
        "CommittedSlotTime",
        "CommittedSuspensionTime",
        "CommittedTime",
        "CumulativeSlotTime",
        "CumulativeSuspensionTime",
        "CurrentHosts",
        "ExitStatus",
        "JobNotification",
        "JobPrio",
        "JobSubmitMethod",
        "LastSuspensionTime",
        "NumCkpts",
        "NumJobCompletions",
        "NumJobStarts",
        "NumRestarts",
        "NumSystemHolds",
        "TotalSuspensions",
    };
    static const char *const reals[] = {
        "CumulativeRemoteSysCpu", "CumulativeRemoteUserCpu", "Rank",
        "RemoteSysCpu",           "RemoteUserCpu",           "RemoteWallClockTime",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(integers); i++)
        ad_set_int(ad, name_intern(integers[i]), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(reals); i++)
        ad_set_real(ad, name_intern(reals[i]), 0);
    ad_set_int(ad, name_intern("MinHosts"), 1);
    ad_set_int(ad, name_intern("MaxHosts"), 1);
    ad_set_bool(ad, ATTR(ExitBySignal), false);
    ad_set_bool(ad, ATTR(LeaveJobInQueue), false);
}

static void set_provenance(Draft *draft)
{
    g_autofree char *user = g_strjoin("@", draft->owner, config_string(draft->config, "UID_DOMAIN"), NULL);
    const char *domain = config_string(draft->config, "FILESYSTEM_DOMAIN");

    ad_set_string(draft->ad, ATTR(Owner), draft->owner);
    ad_set_string(draft->ad, ATTR(User), user);
    ad_set_string(draft->ad, ATTR(FileSystemDomain), domain ? domain : "");
    ad_set_string(draft->ad, ATTR(CondorVersion), CONDOR_VERSION_STRING);
    ad_set_int(draft->ad, ATTR(QDate), draft->time);
    ad_set_int(draft->ad, ATTR(EnteredCurrentStatus), draft->time);
    if (!g_str_equal(draft->options->path, "-"))
        ad_set_string(draft->ad, name_intern("JobSubmitFile"), draft->options->path);
}

void set_defaults(Draft *draft, G_GNUC_UNUSED const SubmitCommand *command)
{
    ad_set_string(draft->ad, ATTR(MyType), "Job");
    ad_set_string(draft->ad, ATTR(TargetType), "Machine");
    set_counters(draft->ad);
    set_provenance(draft);
    for (const char *const *entry = config_list(draft->config, "SUBMIT_ATTRS"); *entry; entry++) {
        const char *name = *entry + (**entry == '+');
        draft_set_expr(draft, name, draft_setting(draft, name));
    }
}

bool names_custom_attribute(Name macro)
{
    return g_ascii_strncasecmp(name_text(macro), custom_prefix, strlen(custom_prefix)) == 0;
}

void set_custom_attribute(Draft *draft, const SubmitCommand *command)
{
    const char *attribute = command->name + strlen(custom_prefix);
    Name name = name_intern(attribute);
    const Given *given = draft_macro(draft, name_intern(command->name));

    if (g_ascii_strncasecmp(attribute, "Request", strlen("Request")) == 0)
        draft->requests_vary |= draft->varies;
    if (name_equal(name, ATTR(ClusterId)) || name_equal(name, ATTR(ProcId)) || name_equal(name, ATTR(JobStatus))) {
        if (given)
            draft_warn(draft, given, "%s is ignored: only the pool sets that attribute", given->name);
    } else if (!given) {
        if (!name_equal(name, ATTR(Requirements)))
            ad_set(draft->ad, name, expr_new_value(&(Value){.type = VALUE_UNDEFINED}));
    } else if (!*attribute) {
        draft_fail(draft, given, "the attribute has no name; write +Name = value");
    } else {
        draft_set_expr(draft, attribute, given);
    }
}
