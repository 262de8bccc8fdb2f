#include "config/config.h"
#include "config/nearest.h"
#include "support.h"

typedef struct {
    const char *text;
    const char *warnings; /* a pattern for all of them, with a bar between two */
} Case;

static void check_cases(Reader reader, const Case *cases, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config = config_from_text(reader, cases[index].text, &error);
        g_assert_no_error(error);

        g_auto(GStrv) warnings = config_warnings(config);
        g_autofree char *joined = g_strjoinv("|", warnings);
        g_auto(GStrv) expected = g_strsplit(cases[index].warnings, "|", -1);
        if (g_strv_length(warnings) != g_strv_length(expected) ||
            !g_pattern_match_simple(cases[index].warnings, joined))
            g_error("\"%s\" gives \"%s\"", cases[index].text, joined);
    }
}

static void test_what_has_an_effect(void)
{
    static const Case cases[] = {
        {"Night = true\nSTART = $(Night)", ""},
        {"Rack = $(Row)\nRow = 7\nSTARTD_ATTRS = Rack", ""},
        {"Team = 1\nSUBMIT_ATTRS = +Team", ""},
        {"Spare = 1\nSTARTD.NUM_CPUS = $(Spare)", ""},
        {"Switch = 1\nif $(Switch)\nendif", ""},
        {"Big = 1\nJOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=x\nSET A $INT(MY.B)\nSET C $(Big)\n@x", ""},
        {"use ROLE : Personal\nuse FEATURE : PartitionableSlot\nuse POLICY : Hold_If_Runtime_Exceeds", ""},
        {"Rack = 1\nRoom = $(Rack)", "config:1: Rack *none of them refers to it|config:2: Room *"},
        {"SCHEDD.NUM_CPUS = 2", "*another subsystem reads this setting"},
        {"MASTER.UID_DOMAIN = x", "*the prefixes that Kuntur reads are*"},
        {"use SECURITY : Strong", "config:1: `use SECURITY : Strong` has no effect: *"},
        {"EVENT_LOG = $(LOG)/$(Name:events)$(DOLLAR)", "config:1: EVENT_LOG refers to $(LOG), which is not set*"},
    };

    check_cases(READER_SERVER, cases, G_N_ELEMENTS(cases));
}

static void test_misspellings(void)
{
    static const Case cases[] = {
        {"STRAT = true", "config:1: STRAT has no effect: it is not a setting; did you mean START?"},
        {"SCHEDD.max_job_running = 1", "*did you mean MAX_JOBS_RUNNING?"},
        {"NEGOTIATOR_PRE_JOB_RNAK = 1", "*did you mean NEGOTIATOR_PRE_JOB_RANK?"},
        {"GROUP_QOUTA_high_energy = 1", "*did you mean GROUP_QUOTA_high_energy?"},
        {"GROUP_QUOTA_DYNAMC_lab = 1", "*did you mean GROUP_QUOTA_DYNAMIC_lab?"},
        {"big_db_LIMT = 1", "*did you mean big_db_LIMIT?"},
        {"JOB_TRANSFORM_NAME = A", "*did you mean JOB_TRANSFORM_NAMES?"},
        {"SUBMIT_REQUIREMENT_A_REASN = 1", "*did you mean SUBMIT_REQUIREMENT_A_REASON?"},
        {"HOST_LIST = a", "*none of them refers to it"},
    };

    check_cases(READER_SERVER, cases, G_N_ELEMENTS(cases));
}

static void test_htcondor_settings(void)
{
    static const Case cases[] = {
        {"Negotiator_Interval = 20", "*no negotiation cycle*"},
        {"GROUP_QUOTA_ROUND_ROBIN_RATE = 1", "*no negotiation cycle*"},
        {"ALLOW_PSLOT_PREEMPTION = true", "*preemption always*"},
        {"ALLOW_WRITE = *", "*authentication*"},
        {"SEC_TOKEN_REQUEST_LIMITS = READ", "*authentication*"},
        {"STARTD = /usr/sbin/condor_startd", "*one program*"},
        {"MACHINE_RESOURCE_INVENTORY_GPUs = probe", "*no script is run*"},
    };

    check_cases(READER_SERVER, cases, G_N_ELEMENTS(cases));
}

static void test_lists(void)
{
    static const Case server[] = {
        {"GROUP_NAMES = Lab, lab.a, idle\nGROUP_QUOTA_lab = 1\nGROUP_AUTOREGROUP_LAB.A = true", ""},
        {"GROUP_NAMES = lab\nGROUP_QUOTA_law = 1", "config:2: GROUP_QUOTA_law *GROUP_NAMES does not list law"},
        {"JOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_B = SET X 1", "*lists A, but JOB_TRANSFORM_A is not set|*not list B"},
        {"SYSTEM_PERIODIC_HOLD_NAMES = m\nSYSTEM_PERIODIC_HOLD_m = true\nSYSTEM_PERIODIC_HOLD_m_SUBCODE = 1\n"
         "SYSTEM_PERIODIC_HOLD_REASON = \"all\"\nSYSTEM_PERIODIC_HOLD_n_REASON = \"n\"",
         "config:5: *does not list n"},
        {"SYSTEM_PERIODIC_HOLD_part = true\nSYSTEM_PERIODIC_HOLD = $(SYSTEM_PERIODIC_HOLD_part)", ""},
    };
    static const Case worker[] = {
        {"MACHINE_RESOURCE_Tapes = 1", ""},
        {"MACHINE_RESOURCE_Tapes = 1\nMACHINE_RESOURCE_NAMES = Disks", "*lists Disks*|*not list Tapes"},
    };

    check_cases(READER_SERVER, server, G_N_ELEMENTS(server));
    check_cases(READER_WORKER, worker, G_N_ELEMENTS(worker));
}

static void test_nearest(void)
{
    g_auto(Nearest) nearest = {.written = "Requets_Disk"};
    g_autofree char *none = nearest_hint(&nearest);

    nearest_offer(&nearest, "request_cpus", 3);
    g_assert_null(nearest.best);
    nearest_offer(&nearest, "request_disks", 3);
    nearest_offer(&nearest, "request_disk", 3);
    nearest_offer(&nearest, "requests_disk", 3);

    g_autofree char *hint = nearest_hint(&nearest);
    g_assert_cmpstr(none, ==, "");
    g_assert_cmpstr(hint, ==, "; did you mean request_disk?");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/audit/what-has-an-effect", test_what_has_an_effect);
    g_test_add_func("/audit/misspellings", test_misspellings);
    g_test_add_func("/audit/htcondor-settings", test_htcondor_settings);
    g_test_add_func("/audit/lists", test_lists);
    g_test_add_func("/audit/nearest", test_nearest);
    return g_test_run();
}
