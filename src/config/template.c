#include "config/template.h"
#include "config/call.h"
#include "config/text.h"

typedef struct {
    const char *category;
    const char *names;
    const char *unheeded; /* why these have no effect; NULL if Kuntur does what they ask */
    const char *setting, *value;
} Template;

static const Template templates[] = {
    {"POLICY", "Always_Run_Jobs", .setting = "START", .value = "true"},
    /* Every machine is one partitionable slot, which is all that this asks when it has no arguments. */
    {"FEATURE", "PartitionableSlot", .unheeded = NULL},
    {"ROLE",
     "Personal CentralManager Submit Execute get_htcondor_central_manager get_htcondor_submit get_htcondor_execute",
     .unheeded = "a machine's role is the command that it runs, `kuntur server` or `kuntur worker`"},
    {"SECURITY",
     "FIPS Host_Based User_Based Strong With_Authentication Recommended Recommended_v9_0 Recommended_v24_0 "
     "get_htcondor_idtokens",
     .unheeded = "Kuntur does not use HTCondor's security settings"},
    {"POLICY",
     "Desktop Desktop_Hours Desktop_Idle UWCS_Desktop Hold_If_Cpus_Exceeded Hold_If_Disk_Exceeded "
     "Hold_If_Memory_Exceeded Hold_If_Runtime_Exceeds Want_Hold_If Limit_Job_Runtimes Preempt_If "
     "Preempt_If_Cpus_Exceeded Preempt_If_Disk_Exceeded Preempt_If_Memory_Exceeded Preempt_If_Runtime_Exceeds "
     "OnlyRegisteredCheckpointDestinations Startd_Publish_CpusUsage",
     .unheeded = "Kuntur does not enforce this policy"},
    {"FEATURE",
     "Adstash AssignAccountingGroup AssignProjectName ChildCollector CommonCloudAttributesAWS "
     "CommonCloudAttributesGoogle ContinuousCronHook DefaultCheckpointDestination Ganglia GPUs GPUsMonitor HPC_Annex "
     "JobsHaveInstanceIDs KRB Librarian Metricd Monitor OAuth OneShotCronHook PelicanCache PelicanRetryPolicy "
     "PeriodicCronHook Policy_Expr_Fragments Policy_Hours_To_Start Remote_Config Remote_Runtime_Config "
     "ScheddCronContinuous ScheddCronOneShot ScheddCronPeriodic ScheddUserMapFile SetJobAttrFromUserMap "
     "StartdCronContinuous StartdCronOneShot StartdCronPeriodic StaticSlots TestingMode_Policy_Values "
     "UWCS_Desktop_Policy_Values",
     .unheeded = "Kuntur does not have this feature"},
};

static bool lists_name(const Template *template, const char *name)
{
    g_auto(GStrv) names = text_split_list(template->names);

    for (char **listed = names; *listed; listed++) {
        if (g_ascii_strcasecmp(*listed, name) == 0)
            return true;
    }
    return false;
}

/* With no name, any template of the category. */
static const Template *find_template(const char *category, const char *name)
{
    for (const Template *template = templates; template <templates + G_N_ELEMENTS(templates); template ++) {
        if (g_ascii_strcasecmp(template->category, category) == 0 && (!name || lists_name(template, name)))
            return template;
    }
    return NULL;
}

bool template_exists(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 2);

    return parts[0] && find_template(g_strstrip(parts[0]), parts[1] ? g_strstrip(parts[1]) : NULL);
}

/* `call` is NAME or NAME(ARGUMENTS). */
static bool use_one(MacroTable *table, const char *category, const char *call, const Origin *origin,
                    GPtrArray *warnings, GError **error)
{
    g_autofree char *name = g_strndup(call, strcspn(call, "("));
    const Template *template = find_template(category, g_strchomp(name));

    if (!template)
        return fail_at(error, origin, "there is no template %s : %s; check its spelling", category, name);

    const char *unheeded = template->unheeded;
    if (!unheeded && strchr(call, '('))
        unheeded = "Kuntur supports it only without arguments";
    if (unheeded)
        g_ptr_array_add(warnings, g_strdup_printf("%s:%u: `use %s : %s` has no effect: %s", origin->file, origin->line,
                                                  category, call, unheeded));
    return unheeded || !template->setting || macro_set(table, template->setting, template->value, origin, error);
}

bool template_use(MacroTable *table, const char *category, const char *list, const Origin *origin, GPtrArray *warnings,
                  GError **error)
{
    for (Span rest = span_of(list); rest.start;) {
        g_autofree char *item = span_copy(span_split(rest, ',', &rest));
        g_auto(GStrv) calls = strchr(item, '(') ? g_strdupv((char *[]){g_strstrip(item), NULL}) : text_split_list(item);
        for (char **call = calls; *call; call++) {
            if (!use_one(table, category, *call, origin, warnings, error))
                return false;
        }
    }
    return true;
}
