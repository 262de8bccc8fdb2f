#include "config/template.h"
#include "config/call.h"
#include "config/text.h"

enum { MAX_ARGUMENTS = 3 };

typedef struct {
    const char *category;
    const char *names;
    const char *lines;                    /* NAME = value, where %1 stands for the first argument */
    const char *arguments[MAX_ARGUMENTS]; /* what each is; the last takes any further commas */
    const char *preset;                   /* of the only argument, if it may be left out */
    const char *unheeded;                 /* why these have no effect; NULL if Kuntur does what they ask */
} Template;

/* Each adds to what the configuration has so far. A job that breaks the rule gets no time to retire. */
#define PREEMPT_IF(rule)                              \
    "PREEMPT = ($(" rule ")) || ($(PREEMPT:false))\n" \
    "MAXJOBRETIREMENTTIME = ifThenElse(($(" rule ")) =?= true, 0, $(MAXJOBRETIREMENTTIME:0))\n"
#define HOLD_IF(rule, subcode, reason)                                                                      \
    PREEMPT_IF(rule)                                                                                        \
    "WANT_HOLD = ($(" rule ")) || ($(WANT_HOLD:false))\n"                                                   \
    "WANT_HOLD_SUBCODE = ifThenElse(($(" rule ")) =?= true, " subcode ", $(WANT_HOLD_SUBCODE:undefined))\n" \
    "WANT_HOLD_REASON = ifThenElse(($(" rule ")) =?= true, \"" reason "\", $(WANT_HOLD_REASON:undefined))\n"

/* The macros have HTCondor's names, since sites override them. */
#define HOLD_FOR(rule, subcode, reason) \
    HOLD_IF(rule, "$(HOLD_SUBCODE_" rule ":" subcode ")", "$(HOLD_REASON_" rule ":" reason ")")
#define CPU_RULE "CPU_EXCEEDED = (CpusUsage ?: 0) > Cpus + 0.8\n"
#define MEMORY_RULE "MEMORY_EXCEEDED = (MemoryUsage ?: 0) > Memory\n"
#define DISK_RULE "DISK_EXCEEDED = (DiskUsage ?: 0) > Disk\n"
#define RUNTIME_RULE "MAX_JOB_RUNTIME = %1\nRUNTIME_EXCEEDS = (TotalJobRunTime ?: 0) > ($(MAX_JOB_RUNTIME))\n"
#define TAKES_SECONDS .arguments = {"seconds"}, .preset = "24 * 3600"

static const Template templates[] = {
    {"POLICY", "Always_Run_Jobs",
     .lines = "START = true\nPREEMPT = false\nMAXJOBRETIREMENTTIME = 2147483647\nPREEMPTION_REQUIREMENTS = false\n"
              "NEGOTIATOR_CONSIDER_PREEMPTION = false\n"},
    {"POLICY", "Preempt_If", PREEMPT_IF("%1"), .arguments = {"a macro's name"}},
    {"POLICY", "Preempt_If_Cpus_Exceeded", .lines = CPU_RULE PREEMPT_IF("CPU_EXCEEDED")},
    {"POLICY", "Preempt_If_Memory_Exceeded", .lines = MEMORY_RULE PREEMPT_IF("MEMORY_EXCEEDED")},
    {"POLICY", "Preempt_If_Disk_Exceeded", .lines = DISK_RULE PREEMPT_IF("DISK_EXCEEDED")},
    {"POLICY", "Preempt_If_Runtime_Exceeds", RUNTIME_RULE PREEMPT_IF("RUNTIME_EXCEEDS"), TAKES_SECONDS},
    {"POLICY", "Want_Hold_If", HOLD_IF("%1", "%2", "%3"), .arguments = {"a macro's name", "a subcode", "a reason"}},
    {"POLICY", "Hold_If_Cpus_Exceeded",
     .lines = CPU_RULE HOLD_FOR("CPU_EXCEEDED", "101", "CPU usage exceeded request_cpus")},
    {"POLICY", "Hold_If_Memory_Exceeded",
     .lines = MEMORY_RULE HOLD_FOR("MEMORY_EXCEEDED", "102", "memory usage exceeded request_memory")},
    {"POLICY", "Hold_If_Runtime_Exceeds",
     RUNTIME_RULE HOLD_FOR("RUNTIME_EXCEEDS", "103", "runtime exceeded maximum ($(MAX_JOB_RUNTIME) seconds)"),
     TAKES_SECONDS},
    {"POLICY", "Hold_If_Disk_Exceeded",
     .lines = DISK_RULE HOLD_FOR("DISK_EXCEEDED", "104", "disk usage exceeded allocated disk")},
    {"POLICY", "Limit_Job_Runtimes",
     RUNTIME_RULE "PREEMPT = $(RUNTIME_EXCEEDS)\nMAXJOBRETIREMENTTIME = ($(MAX_JOB_RUNTIME)) + 120\n", TAKES_SECONDS},
    {"FEATURE", "GPUs", "STARTD_DETECT_GPUS = %1\n", .arguments = {"options"}, .preset = "true"},

    /* These ask for what Kuntur is anyway. */
    {"POLICY", "Startd_Publish_CpusUsage", .lines = ""},
    {"FEATURE", "PartitionableSlot", .lines = ""},
    {"ROLE", "Personal CentralManager Submit Execute", .lines = ""},

    {"ROLE", "get_htcondor_central_manager get_htcondor_submit get_htcondor_execute",
     .unheeded = "a machine's role is the command that it runs, `kuntur server` or `kuntur worker`"},
    {"SECURITY",
     "FIPS Host_Based User_Based Strong With_Authentication Recommended Recommended_v9_0 Recommended_v24_0 "
     "get_htcondor_idtokens",
     .unheeded = "Kuntur does not use HTCondor's security settings"},
    {"POLICY", "Desktop Desktop_Hours Desktop_Idle UWCS_Desktop OnlyRegisteredCheckpointDestinations",
     .unheeded = "Kuntur does not enforce this policy"},
    {"FEATURE",
     "Adstash AssignAccountingGroup AssignProjectName ChildCollector CommonCloudAttributesAWS "
     "CommonCloudAttributesGoogle ContinuousCronHook DefaultCheckpointDestination Ganglia GPUsMonitor HPC_Annex "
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
    for (size_t index = 0; index < G_N_ELEMENTS(templates); index++) {
        if (g_ascii_strcasecmp(templates[index].category, category) == 0 &&
            (!name || lists_name(&templates[index], name)))
            return &templates[index];
    }
    return NULL;
}

bool template_exists(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, ":", 2);

    return parts[0] && find_template(g_strstrip(parts[0]), parts[1] ? g_strstrip(parts[1]) : NULL);
}

/* The template's lines with the arguments in their places. NULL on error. */
static char *fill_in(const Template *template, Span given, GError **error)
{
    g_autoptr(GString) lines = g_string_new(template->lines);

    for (int index = 0; index < MAX_ARGUMENTS && template->arguments[index]; index++) {
        bool is_last = index + 1 == MAX_ARGUMENTS || !template->arguments[index + 1];
        Span argument = !given.start ? span_of("") : is_last ? given : span_split(given, ',', &given);
        g_autofree char *text = span_copy(span_trim(argument));
        if (!*text && !template->preset) {
            fail(error, "%s needs %s as argument %d, in parentheses", template->names, template->arguments[index],
                 index + 1);
            return NULL;
        }
        g_string_replace(lines, (char[]){'%', (char)('1' + index), '\0'}, *text ? text : template->preset, 0);
    }
    return g_strdup(lines->str);
}

static bool apply(MacroTable *table, const Template *template, Span arguments, const Origin *origin, GError **error)
{
    g_autofree char *text = fill_in(template, arguments, error);

    if (!text)
        return error_locate(error, origin);
    for (Span rest = span_of(text); span_length(rest);) {
        const char *equals = strchr(rest.start, '='), *end = strchr(rest.start, '\n');
        g_autofree char *name = span_copy(span_trim((Span){rest.start, equals}));
        g_autofree char *value = span_copy(span_trim((Span){equals + 1, end}));
        if (!macro_set(table, name, value, origin, error))
            return false;
        rest.start = end + 1;
    }
    return true;
}

/* `call` is NAME or NAME(ARGUMENTS), on one line. */
static bool use_one(MacroTable *table, const char *category, const char *call, const Origin *origin,
                    GPtrArray *warnings, GError **error)
{
    const char *open = strchr(call, '(');
    g_autofree char *name = g_strndup(call, strcspn(call, "("));
    const Template *template = find_template(category, g_strchomp(name));

    if (!template)
        return fail_at(error, origin, "there is no template %s : %s; check its spelling", category, name);
    if (open && !g_str_has_suffix(call, ")"))
        return fail_at(error, origin, "the arguments of %s must end in a parenthesis", name);

    Span arguments = open ? span_trim((Span){open + 1, call + strlen(call) - 1}) : span_of("");
    const char *unheeded = template->unheeded;
    if (!unheeded && span_length(arguments) && !template->arguments[0])
        unheeded = "Kuntur supports it only without arguments";
    if (unheeded)
        g_ptr_array_add(warnings, sentence_at(origin, "`use %s : %s` has no effect: %s", category, call, unheeded));
    return unheeded || apply(table, template, arguments, origin, error);
}

bool template_use(MacroTable *table, const char *category, const char *list, const Origin *origin, GPtrArray *warnings,
                  GError **error)
{
    for (Span rest = span_of(list); rest.start;) {
        g_autofree char *item = g_strdelimit(span_copy(span_split(rest, ',', &rest)), "\n", ' ');
        g_auto(GStrv) calls = strchr(item, '(') ? g_strdupv((char *[]){g_strstrip(item), NULL}) : text_split_list(item);
        for (char **call = calls; *call; call++) {
            if (!use_one(table, category, *call, origin, warnings, error))
                return false;
        }
    }
    return true;
}
