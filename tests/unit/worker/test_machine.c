#include "classad/eval.h"
#include "worker/machine.h"

static Ad *describe(const char *settings, GError **error)
{
    g_autoptr(Config) config = config_from_text(READER_WORKER, settings, NULL);

    g_assert_nonnull(config);
    return machine_describe(config, "node1", g_get_tmp_dir(), error);
}

static void test_ads(void)
{
    static const char *const cases[][2] = {
        {"", "Name == \"slot1@node1\" && Machine == \"node1\" && PartitionableSlot && State == \"Unclaimed\""},
        {"", "Cpus == DetectedCpus && Memory == DetectedMemory && Memory > 0 && Disk > 0 && Disk <= DetectedDisk"},
        {"", "Requirements && SlotWeight == Cpus && Rank == 0 && MachineMaxVacateTime == 600"},
        {"", "OpSys == \"LINUX\" && OpSysAndVer == strcat(OpSysShortName, OpSysMajorVer)"},
        {"NUM_CPUS = 5\nMEMORY = 1000\nRESERVED_MEMORY = 100",
         "Cpus == 5 && TotalCpus == 5 && Memory == 900 && TotalMemory == 900 && TotalSlotMemory == 900"},
        {"DISK = 5000\nRESERVED_DISK = 2", "Disk == 2952 && TotalDisk == Disk"},
        {"START = Cpus < 0", "Requirements =?= false"},
        {"Colour = \"red\"\nShade = 2 * $(MINUTE)\nSTARTD_ATTRS = Colour, Shade Unset",
         "Colour == \"red\" && Shade == 120 && isUndefined(Unset)"},
        {"Machine = \"other\"\nOpSysName = \"Mine\"\nSTARTD_ATTRS = Machine OpSysName",
         "Machine == \"node1\" && OpSysName == \"Mine\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) ad = describe(cases[i][0], NULL);
        g_autoptr(Expr) claim = expr_parse(cases[i][1], SYNTAX_OLD, NULL);
        g_test_message("%s", cases[i][1]);
        g_assert_true(expr_holds(claim, ad, NULL, NULL));
    }
}

static void test_bad_settings(void)
{
    static const char *const cases[][2] = {
        {"STARTD_ATTRS = Colour\nColour = dark red", "*:2: Colour is in STARTD_ATTRS*double quotes*"},
        {"MEMORY = 100\nRESERVED_MEMORY = 100", "*:2: RESERVED_MEMORY leaves nothing*below 100 *"},
        {"RESERVED_DISK = 3\nDISK = 2048", "*:1: RESERVED_DISK leaves nothing*below 2 *"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(describe(cases[i][0], &error));
        g_test_message("%s", error->message);
        g_assert_true(g_pattern_match_simple(cases[i][1], error->message));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/machine/ads", test_ads);
    g_test_add_func("/machine/bad-settings", test_bad_settings);
    return g_test_run();
}
