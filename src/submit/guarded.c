#include "submit/guarded.h"

#include <glib.h>

static const char *const patterns[] = {
    [GUARD_IDENTITY] = "Kuntur.*|ClusterId|ProcId|Owner|User|OsUser|QDate|GlobalJobId|TotalSubmitProcs",
    [GUARD_KIND] = "JobUniverse|MyType|TargetType|x509UserProxy.+|AuthToken.+",
    [GUARD_STATE] = "(Last)?(JobStatus|RemoteHost|HoldReason(Code|SubCode)?|RemoteWallClockTime)|EnteredCurrentStatus|"
                    "(Release|Remove)Reason|VacateReason(Code|SubCode)?|CurrentHosts|CompletionDate|JobMaterializeDate|"
                    "Job(Current)?Start(Executing)?Date|Last(Match|Vacate|Suspension)Time|JobRunCount|JobCountPriority|"
                    "Num(JobStarts|JobMatches|JobCompletions|ShadowStarts|Holds|SystemHolds|Vacates)|TotalSuspensions|"
                    "Num(Holds|Vacates)ByReason|FirstJobMatchDate|JobLastCheckpointTime|"
                    "Exit(Code|Signal|BySignal)|(Cumulative)?Remote(User|Sys)Cpu|Cumulative(Slot|Suspension)Time|"
                    "Committed(Slot|Suspension)?Time|.*Provisioned.*|Assigned.*|MATCH_.*|MachineAttr.*\\d",
    [GUARD_SUBMITTER] = "AccountingGroup|AcctGroup(User)?|NiceUser",
    [GUARD_CLAIM] = "Request.+|ConcurrencyLimits(Expr)?|MaxPerMachine(Key)?|Allowed(Job|Execute)Duration|"
                    "JobLeaseDuration",
};

static Guard classify(const char *name)
{
    static GRegex *compiled[G_N_ELEMENTS(patterns)];

    for (Guard guard = GUARD_IDENTITY; guard <= GUARD_CLAIM; guard++) {
        if (!compiled[guard]) {
            g_autofree char *whole = g_strdup_printf("^(%s)$", patterns[guard]);
            compiled[guard] = g_regex_new(whole, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
        }
        if (g_regex_match(compiled[guard], name, 0, NULL))
            return guard;
    }
    return GUARD_NONE;
}

/* An edit of a whole cluster asks about every attribute of every job. */
Guard guard_of(Name attribute)
{
    static GArray *known; /* of bytes, by key: the guard plus one */

    if (!known)
        known = g_array_new(FALSE, TRUE, 1);
    if (attribute.key >= known->len)
        g_array_set_size(known, attribute.key + 1);

    guint8 *entry = &g_array_index(known, guint8, attribute.key);
    if (!*entry) {
        name_keep(attribute); /* or its key could pass to another name */
        *entry = classify(name_text(attribute)) + 1;
    }
    return *entry - 1;
}
