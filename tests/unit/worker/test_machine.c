#include "ads.h"

static void test_ads(void)
{
    static const char *const cases[][2] = {
        {"", "Name == \"slot1@node1\" && Machine == \"node1\" && PartitionableSlot && State == \"Unclaimed\""},
        {"", "Cpus == DetectedCpus && Memory == DetectedMemory && Memory > 0 && Disk == 7000 && DetectedDisk == 9000"},
        {"", "Requirements && SlotWeight == Cpus && Rank == 0 && MachineMaxVacateTime == 600"},
        {"", "OpSys == \"LINUX\" && OpSysAndVer == strcat(OpSysShortName, OpSysMajorVer)"},
        {"NUM_CPUS = 5\nMEMORY = 1000\nRESERVED_MEMORY = 100",
         "Cpus == 5 && TotalCpus == 5 && Memory == 900 && TotalMemory == 900 && TotalSlotMemory == 900"},
        {"DISK = 5000\nRESERVED_DISK = 2", "Disk == 2952 && TotalDisk == Disk"},
        {"MAXJOBRETIREMENTTIME = 2 * $(MINUTE)", "MaxJobRetirementTime == 120 && HasFileTransfer"},
        {"", "MachineResources == \"Cpus Memory Disk\""},
        {"MACHINE_RESOURCE_Seats = 2 * 3",
         "Seats == 6 && TotalSeats == 6 && TotalSlotSeats == 6 && DetectedSeats == 6 && isUndefined(AssignedSeats)"},
        {"machine_resource_Boards = b0,  b1 b2\nMACHINE_RESOURCE_Seats = 0",
         "Boards == 3 && AssignedBoards == \"b0,b1,b2\" && MachineResources == \"Cpus Memory Disk Boards Seats\""},
        {"MACHINE_RESOURCE_GPUs = GPU-1f", "GPUs == 1 && AssignedGPUs == \"GPU-1f\""},
        {"MACHINE_RESOURCE_GPUs = 0, 1", "GPUs == 2 && AssignedGPUs == \"0,1\""},
        {"MACHINE_RESOURCE_NAMES = b, c\nMACHINE_RESOURCE_a = 1\nMACHINE_RESOURCE_b = 1",
         "isUndefined(a) && MachineResources == \"Cpus Memory Disk b\""},
        {"START = Cpus < 0", "Requirements =?= false"},
        {"Colour = \"red\"\nShade = 2 * $(MINUTE)\nSTARTD_ATTRS = Colour, Shade Unset",
         "Colour == \"red\" && Shade == 120 && isUndefined(Unset)"},
        {"Machine = \"other\"\nOpSysName = \"Mine\"\nSTARTD_ATTRS = Machine OpSysName",
         "Machine == \"node1\" && OpSysName == \"Mine\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Terms) terms = terms_of_text(cases[i][0], NULL);
        g_autoptr(Expr) claim = expr_parse(cases[i][1], SYNTAX_OLD, NULL);
        g_test_message("%s", cases[i][1]);
        g_assert_true(expr_holds(claim, terms->machine, NULL, NULL));
    }
}

static void test_bad_settings(void)
{
    static const char *const cases[][2] = {
        {"STARTD_ATTRS = Colour\nColour = dark red", "*:2: Colour is in STARTD_ATTRS*double quotes*"},
        {"MEMORY = 100\nRESERVED_MEMORY = 100", "*:2: RESERVED_MEMORY leaves nothing*below 100 *"},
        {"RESERVED_DISK = 3\nDISK = 2048", "*:1: RESERVED_DISK leaves nothing*below 2 *"},
        {"\nMACHINE_RESOURCE_Seats = -1", "*:2: a machine cannot have -1 of Seats*"},
        {"MACHINE_RESOURCE_Seats = 1.5", "*:1: a machine cannot have 1.5 of Seats*"},
        {"MACHINE_RESOURCE_memory = 5", "*:1: the machine's ad already has memory*"},
        {"MACHINE_RESOURCE_3d = 5", "*:1: \"3d\" cannot name a resource*"},
        {"MACHINE_RESOURCE_Boards = \"b0, b1\"", "*:1: *without quotes*"},
        {"STARTER_JOB_ENVIRONMENT = \"A='open\"", "*:1: STARTER_JOB_ENVIRONMENT: *quote*"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(terms_of_text(cases[i][0], &error));
        g_test_message("%s", error->message);
        g_assert_true(g_pattern_match_simple(cases[i][1], error->message));
    }
}

static void test_changes_that_the_server_sees(void)
{
    static const struct {
        const char *config;
        bool same;
    } cases[] = {
        {"", true},
        {"PREEMPT = true\nSTARTER_UPDATE_INTERVAL = 1", true},
        {"START = false", false},
        {"MACHINE_RESOURCE_Seats = 1", false},
        {"Shade = 1\nSTARTD_ATTRS = Shade", false},
    };
    g_autoptr(Terms) plain = terms_of_text("", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Terms) terms = terms_of_text(cases[i].config, NULL);
        g_assert_cmpint(terms_offer_the_same(plain, terms), ==, cases[i].same);
        g_assert_cmpint(terms_offer_the_same(terms, plain), ==, cases[i].same);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/machine/ads", test_ads);
    g_test_add_func("/machine/bad-settings", test_bad_settings);
    g_test_add_func("/machine/changes-that-the-server-sees", test_changes_that_the_server_sees);
    return g_test_run();
}
