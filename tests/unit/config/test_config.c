#include "classad/eval.h"
#include "config/settings.h"
#include "support.h"

static Config *config_of(Reader reader, const char *text)
{
    g_autoptr(GError) error = NULL;
    Config *config = config_from_text(reader, text, &error);

    g_assert_no_error(error);
    return config;
}

static void test_defaults_are_valid(void)
{
    for (Reader reader = READER_TOOL; reader <= READER_WORKER; reader++) {
        g_autoptr(Config) config = config_of(reader, "");
        g_auto(GStrv) warnings = config_warnings(config);
        g_assert_cmpstr(config_string(config, "UID_DOMAIN"), ==, g_get_host_name());
        g_assert_null(*warnings);
    }
    for (const Setting *setting = settings; setting->name; setting++)
        g_assert_true(setting_find(setting->name) == setting && *setting->help);
}

static void test_types(void)
{
    g_autoptr(Config) worker = config_of(READER_WORKER, "DETECTED_CPUS = 9\nnum_cpus = $(DETECTED_CPUS) - 1\n"
                                                        "MEMORY = 1.5 * 1024\nSTART =\nSTARTD_ATTRS = A,B  C");
    g_autoptr(Config) server = config_of(READER_SERVER, "ENABLE_USERLOG_FSYNC = No\nPRIORITY_HALFLIFE = $(HOUR) / 2");
    g_autoptr(Config) submit = config_of(READER_SUBMIT, "SUBMIT_PREVENT_MULTI_QUEUE = 2 > 1");

    g_assert_cmpint(config_int(worker, "NUM_CPUS"), ==, 8);
    g_assert_cmpint(config_int(worker, "MEMORY"), ==, 1536);
    g_assert_true(expr_holds(config_expr(worker, "START"), NULL, NULL, NULL));
    g_assert_cmpstrv(config_list(worker, "STARTD_ATTRS"), ((const char *[]){"A", "B", "C", NULL}));
    g_assert_false(config_bool(server, "ENABLE_USERLOG_FSYNC"));
    g_assert_cmpfloat(config_real(server, "PRIORITY_HALFLIFE"), ==, 1800);
    g_assert_null(config_expr(server, "NEGOTIATOR_PRE_JOB_RANK"));
    g_assert_true(config_bool(submit, "SUBMIT_PREVENT_MULTI_QUEUE"));
    g_assert_null(*config_list(submit, "SUBMIT_ATTRS"));
}

static void assert_members(const Config *config, const char *family, const char *expected)
{
    g_auto(GStrv) members = config_members(config, family);
    g_autofree char *joined = g_strjoinv(" ", members);

    g_assert_cmpstr(joined, ==, expected);
}

static void test_families(void)
{
    g_autoptr(Config) config =
        config_of(READER_SERVER, "GROUP_QUOTA_Lab = 2 * 4\ngroup_quota_dynamic_lab.Ann = 0.5\nGROUP_QUOTA_gone =\n"
                                 "MatLab_LIMIT = 1\nNEGOTIATOR.matlab_limit = 3\nSTARTD.db_LIMIT = 9\n"
                                 "GROUP_ACCEPT_SURPLUS = true\nGROUP_ACCEPT_SURPLUS_lab = false\n"
                                 "JOB_TRANSFORM_NAMES = Tag\nJOB_TRANSFORM_Tag = SET Who $(MY.Owner)");

    assert_members(config, "GROUP_QUOTA_*", "Lab");
    assert_members(config, "GROUP_QUOTA_DYNAMIC_*", "lab.Ann");
    assert_members(config, "*_LIMIT", "MatLab");
    assert_members(config, "JOB_TRANSFORM_*", "Tag");
    g_assert_cmpfloat(config_real(config, "GROUP_QUOTA_lab"), ==, 8);
    g_assert_cmpfloat(config_real(config, "MATLAB_LIMIT"), ==, 3);
    g_assert_false(config_bool(config, "GROUP_ACCEPT_SURPLUS_lab"));
    g_assert_true(config_bool(config, "GROUP_ACCEPT_SURPLUS_other"));
    g_assert_null(config_expr(config, "SUBMIT_REQUIREMENT_Small_REASON"));
    g_assert_true(config_is_set(config, "GROUP_ACCEPT_SURPLUS"));
    g_assert_false(config_is_set(config, "GROUP_QUOTA_gone") || config_is_set(config, "db_LIMIT") ||
                   config_is_set(config, "EXPRESS_JOBS"));
}

static void test_bad_values(void)
{
    static const struct {
        Reader reader;
        const char *text, *message;
    } cases[] = {
        {READER_WORKER, "\nMEMORY = 16GB", "config:2: MEMORY is \"16GB\": it must be a number, without a unit*MiB*"},
        {READER_WORKER, "NUM_CPUS = 4 # four", "*(a comment needs a line of its own)*"},
        {READER_WORKER, "STARTD.NUM_CPUS = -1",
         "config:1: STARTD.NUM_CPUS is \"-1\": it must be between 1 and 1000000"},
        {READER_WORKER, "START = Owner ==", "config:1: START is \"Owner ==\": *"},
        {READER_WORKER, "A = $(RANK)\nRANK = $(A)", "config:2: A is defined in terms of itself (A -> RANK -> A)"},
        {READER_SERVER, "DEFAULT_PRIO_FACTOR = real(\"NaN\")", "*a finite number of at least 1"},
        {READER_SERVER, "\nGROUP_QUOTA_DYNAMIC_a = 2", "config:2: GROUP_QUOTA_DYNAMIC_a is \"2\": *between 0 and 1"},
        {READER_SERVER, "SUBMIT_REQUIREMENT_A_IS_WARNING = \"no\"", "*it must be true or false"},
        {READER_SERVER, "SHARE_POLICY = jobs", "*it must be one of usage, job_count"},
        {READER_SERVER, "ENABLE_USERLOG_FSYNC = often", "*it must be true or false"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(config_from_text(cases[index].reader, cases[index].text, &error));
        assert_message(error, cases[index].message);
        config_free(config_of(READER_TOOL, cases[index].text)); /* another program's mistake stops no tool */
    }
}

static void test_subsystems(void)
{
    static const char text[] = "negotiator.V = n\nV = all\nSTARTD.V = $(V) d\nSTARTD.V = $(V) e\nW = <$(V)>";
    static const char *const expected[] = {
        [READER_TOOL] = "<all>", [READER_SUBMIT] = "<all>", [READER_SERVER] = "<n>", [READER_WORKER] = "<all d e>"};

    for (Reader reader = READER_TOOL; reader <= READER_WORKER; reader++) {
        g_autoptr(Config) config = config_of(reader, text);
        Origin origin;
        g_autofree char *value = config_expand(config, "w", &origin, NULL);
        g_assert_cmpstr(value, ==, expected[reader]);
        g_assert_cmpuint(origin.line, ==, 5);
    }
}

static void test_own_macro_that_looks_like_a_member(void)
{
    g_autoptr(Config) config = config_of(READER_SERVER, "TIME_LIMIT = 2 * Estimate\nDB_LIMIT = 3\n"
                                                        "PREEMPT = TotalJobRunTime > $(TIME_LIMIT) + $(DB_LIMIT)");

    assert_members(config, "*_LIMIT", "DB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/defaults-are-valid", test_defaults_are_valid);
    g_test_add_func("/config/types", test_types);
    g_test_add_func("/config/families", test_families);
    g_test_add_func("/config/bad-values", test_bad_values);
    g_test_add_func("/config/subsystems", test_subsystems);
    g_test_add_func("/config/own-macro-that-looks-like-a-member", test_own_macro_that_looks_like_a_member);
    return g_test_run();
}
