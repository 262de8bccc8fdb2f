/* A site's transforms and submit requirements, applied to submissions and to edits. */
#include "classad/eval.h"
#include "classad/parse.h"
#include "classad/print.h"
#include "job/attr.h"
#include "submit/admission.h"
#include "submit/originals.h"

#define TRANSFORM(rules) "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\n" rules "\n@end\n"
#define ROUTE TRANSFORM("REQUIREMENTS RequestMemory > 100\nSET Requirements ($(MY.Requirements)) && Big\nSET Routed 1")

typedef struct {
    Config *config;
    Admission *admission;
    AdmissionNotes notes;
    Ad *cluster;
    GPtrArray *jobs;
    GError *error;
} Fixture;

static void fixture_clear(Fixture *fixture)
{
    g_clear_pointer(&fixture->admission, admission_free);
    config_free(fixture->config);
    g_ptr_array_unref(fixture->notes.warnings);
    g_ptr_array_unref(fixture->notes.faults);
    g_ptr_array_unref(fixture->jobs);
    ad_unref(fixture->cluster);
    g_clear_error(&fixture->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

static Ad *ad_of(const char *attributes)
{
    g_autofree char *text = g_strconcat("[", attributes, "]", NULL);
    Ad *ad = ad_parse(text, NULL);

    g_assert_nonnull(ad);
    return ad;
}

/* `jobs` gives each job's own attributes, parted by |. */
static Fixture admit(const char *configuration, const char *jobs)
{
    g_auto(GStrv) owns = g_strsplit(jobs, "|", -1);
    Fixture fixture = {
        .config = config_from_text(READER_SERVER, configuration, NULL),
        .notes = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)},
        .cluster = ad_of("Owner = \"eva\"; JobStatus = 1; RequestMemory = 10; Requirements = Mine; Old = 1"),
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref),
    };

    for (int proc = 0; owns[proc]; proc++) {
        Ad *job = ad_of(owns[proc]);
        ad_set_int(job, ATTR(ProcId), proc);
        ad_set_parent(job, fixture.cluster);
        g_ptr_array_add(fixture.jobs, job);
    }
    fixture.admission = admission_new(fixture.config, &fixture.error);
    if (fixture.admission)
        admission_admit(fixture.admission, fixture.cluster, fixture.jobs, &fixture.notes, &fixture.error);
    return fixture;
}

static void assert_values(const Fixture *fixture, const char *attribute, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_assert_no_error(fixture->error);
    for (guint i = 0; i < fixture->jobs->len; i++) {
        const Expr *expr = ad_lookup(fixture->jobs->pdata[i], name_intern(attribute));
        g_string_append(text, i ? "|" : "");
        if (expr)
            expr_print(text, expr, SYNTAX_OLD);
        else
            g_string_append(text, "undefined");
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void assert_refused(Fixture *fixture, const char *part)
{
    g_assert_nonnull(fixture->error);
    if (!strstr(fixture->error->message, part))
        g_assert_cmpstr(fixture->error->message, ==, part);
    g_clear_error(&fixture->error);
}

static void edit(Fixture *fixture, guint proc, const char *attributes)
{
    g_autoptr(Ad) edits = ad_of(attributes);
    Ad *job = admission_edit(fixture->admission, fixture->jobs->pdata[proc], edits, &fixture->notes, &fixture->error);

    if (!job)
        return;
    g_assert_true(ad_parent(job) == fixture->cluster);
    ad_unref(fixture->jobs->pdata[proc]);
    fixture->jobs->pdata[proc] = job;
}

static void set_as_server(const Fixture *fixture, const char *attributes)
{
    g_autoptr(Ad) changes = ad_of(attributes);

    ad_update(fixture->jobs->pdata[0], changes);
}

static void test_what_is_alike_goes_to_the_cluster(void)
{
    g_auto(Fixture) fixture = admit(TRANSFORM("SET Requirements $(MY.Requirements) && X\nDELETE Old"), " |A = 1|A = 2");

    assert_values(&fixture, "Requirements", "Mine && X|Mine && X|Mine && X");
    g_assert_null(ad_lookup(fixture.cluster, name_intern("Old")));
    g_assert_cmpuint(ad_size(fixture.jobs->pdata[0]), ==, 1);
    g_assert_cmpuint(ad_size(fixture.jobs->pdata[2]), ==, 2);
}

/* A job that is spared the transforms must come out as it would alone. */
static void test_jobs_come_out_as_they_would_alone(void)
{
    static const char *const configurations[] = {
        ROUTE,
        TRANSFORM("RENAME /^Tag(.)/ Was\\1\nDEFAULT Old 7"),
        TRANSFORM("if defined MY.TagA\nDELETE Old\nelse\nEVALSET Sum Indirect\nendif"),
        TRANSFORM("EVALSET Sum eval(\"Extra\")"),
    };
    static const char *const owns[] = {
        " ",
        "RequestMemory = 500",
        "TagA = 1",
        "TagB = 2",
        "Old = undefined",
        "Indirect = Extra; Extra = 1",
        "Indirect = Extra; Extra = 2",
        "RequestMemory = 500; Routed = 5",
        "Routed = 6",
    };

    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int round = 0; round < 200; round++) {
        const char *configuration = configurations[round % G_N_ELEMENTS(configurations)];
        const char *chosen[7] = {0};
        for (size_t i = 0; i + 1 < G_N_ELEMENTS(chosen); i++)
            chosen[i] = owns[g_rand_int_range(dice, 0, G_N_ELEMENTS(owns))];

        g_autofree char *jobs = g_strjoinv("|", (GStrv)chosen);
        g_auto(Fixture) together = admit(configuration, jobs);
        for (int proc = 0; chosen[proc]; proc++) {
            g_auto(Fixture) alone = admit(configuration, chosen[proc]);
            g_autoptr(Ad) expected = job_whole_ad(alone.jobs->pdata[0], alone.cluster);
            g_autoptr(Ad) got = job_whole_ad(together.jobs->pdata[proc], together.cluster);
            ad_set_int(expected, ATTR(ProcId), proc);

            g_autoptr(GArray) differences = ads_differences(expected, got);
            for (guint i = 0; i < differences->len; i++) {
                Name name = g_array_index(differences, Name, i);
                g_assert_cmpint(ad_eval(expected, name).type, ==, VALUE_UNDEFINED);
                g_assert_cmpint(ad_eval(got, name).type, ==, VALUE_UNDEFINED);
            }
        }
    }
}

static void test_each_job_has_its_number_and_its_dice(void)
{
    g_auto(Fixture) numbered = admit(TRANSFORM("SET N $(MY.ProcId)"), " | | ");
    g_auto(Fixture) random = admit(TRANSFORM("SET N $RANDOM_INTEGER(1, 2000000000)"), " | | ");

    assert_values(&numbered, "N", "0|1|2");
    g_assert_cmpuint(ad_size(random.jobs->pdata[1]) + ad_size(random.jobs->pdata[2]), >, 2);
}

static void test_requirements(void)
{
    static const char configuration[] =
        "SUBMIT_REQUIREMENT_NAMES = Few, Small\n"
        "SUBMIT_REQUIREMENT_Few = ProcId < 1\nSUBMIT_REQUIREMENT_Few_IS_WARNING = true\n"
        "SUBMIT_REQUIREMENT_Small = RequestMemory < 50\n"
        "SUBMIT_REQUIREMENT_Small_REASON = strcat(TARGET.RequestMemory, \" is much\")";
    g_auto(Fixture) warned = admit(configuration, " | | ");
    g_auto(Fixture) refused = admit(configuration, " |RequestMemory = 60");
    g_auto(Fixture) undecided = admit(configuration, "RequestMemory = None");

    g_assert_no_error(warned.error);
    g_assert_cmpuint(warned.notes.warnings->len, ==, 1);
    assert_refused(&refused, "SUBMIT_REQUIREMENT_Small is not met: 60 is much");
    assert_refused(&undecided, "neither true nor false");
    g_assert_cmpuint(undecided.notes.faults->len, ==, 1);
    edit(&warned, 0, "RequestMemory = 70");
    assert_refused(&warned, "70 is much");
}

static void test_refusals(void)
{
    static const char *const cases[][3] = {
        {"\nJOB_TRANSFORM_NAMES = Gone", " ", "config:2: there is no transform Gone"},
        {"SUBMIT_REQUIREMENT_NAMES = NAMES", " ", "config:1: there is no submit requirement NAMES"},
        {TRANSFORM("SET A 1\nSET B ("), " ", "config:2: JOB_TRANSFORM_T:2: "},
        {TRANSFORM("REQUIREMENTS ProcId == 1\nerror : one at a time"), " | ", "one at a time"},
        {TRANSFORM("SET Owner \"root\""), " ", "changes Owner"},
        {TRANSFORM("SET JobStatus 2"), " ", "sets JobStatus"},
        {TRANSFORM("SET Requirements $(MY.None) && Big"), " ", "SET Requirements: "},
        {ROUTE, " |Requirements = \"true) && (true\"", "Requirements is a string"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Fixture) fixture = admit(cases[i][0], cases[i][1]);
        assert_refused(&fixture, cases[i][2]);
    }
}

static void test_fault_is_noted_once(void)
{
    g_auto(Fixture) fixture = admit(TRANSFORM("SET A $(MY.ProcId) + $(MY.B)"), " |B = 1| ");

    assert_values(&fixture, "A", "undefined|1 + 1|undefined");
    g_assert_cmpuint(fixture.notes.faults->len, ==, 1);
}

static void test_binding_follows_edits(void)
{
    g_auto(Fixture) fixture = admit(ROUTE, "RequestMemory = 500| ");

    assert_values(&fixture, "Requirements", "(Mine) && Big|Mine");
    edit(&fixture, 0, "Requirements = true");
    edit(&fixture, 0, "Note = 1");
    edit(&fixture, 1, "RequestMemory = 500");
    assert_values(&fixture, "Requirements", "(true) && Big|(Mine) && Big");
    edit(&fixture, 0, "RequestMemory = 5");
    assert_values(&fixture, "Requirements", "true|(Mine) && Big");
    assert_values(&fixture, "Routed", "undefined|1");
}

static void test_originals_cannot_be_forged(void)
{
    g_auto(Fixture) fixture = admit("", "KunturOriginals = [ Before = [ Owner = 1 ]; After = [ Owner = \"eva\" ] ]");

    assert_values(&fixture, "KunturOriginals", "undefined");
}

static void test_edit_keeps_state_and_later_changes(void)
{
    g_auto(Fixture) fixture = admit(TRANSFORM("SET JobStatus 5\nEVALSET RequestMemory max({RequestMemory, 64})"), " ");

    assert_values(&fixture, "JobStatus", "5");
    set_as_server(&fixture, "JobStatus = 1; RequestMemory = 128");
    edit(&fixture, 0, "Note = 1");
    assert_values(&fixture, "JobStatus", "1");
    assert_values(&fixture, "RequestMemory", "128");
}

static void test_guarded_attributes(void)
{
    static const char *const always[] = {
        "owner = 1",           "AcctGroupUser = 1",   "NiceUser = 1",  "JobStatus = 1", "JobUniverse = 7",
        "KunturOriginals = 1", "GPUsProvisioned = 1", "AssignedX = 1", "Project = 2",   "Alias = 2"};
    static const char *const while_running[] = {"RequestTapes = 1", "ConcurrencyLimits = 1", "Span = 2"};
    g_auto(Fixture) fixture = admit(TRANSFORM("EVALSET AccountingGroup Project"),
                                    "Project = 1; AcctGroup = Alias; AllowedExecuteDuration = Span");

    for (size_t i = 0; i < G_N_ELEMENTS(always); i++) {
        edit(&fixture, 0, always[i]);
        assert_refused(&fixture, "edit");
    }
    set_as_server(&fixture, "JobStatus = 2; KunturRunId = 9");
    for (size_t i = 0; i < G_N_ELEMENTS(while_running); i++) {
        edit(&fixture, 0, while_running[i]);
        assert_refused(&fixture, "hold the job first");
    }
    edit(&fixture, 0, "JobPrio = 3");
    assert_values(&fixture, "KunturRunId", "9");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/admission/what-is-alike-goes-to-the-cluster", test_what_is_alike_goes_to_the_cluster);
    g_test_add_func("/admission/jobs-come-out-as-they-would-alone", test_jobs_come_out_as_they_would_alone);
    g_test_add_func("/admission/each-job-has-its-number-and-its-dice", test_each_job_has_its_number_and_its_dice);
    g_test_add_func("/admission/requirements", test_requirements);
    g_test_add_func("/admission/refusals", test_refusals);
    g_test_add_func("/admission/fault-is-noted-once", test_fault_is_noted_once);
    g_test_add_func("/admission/binding-follows-edits", test_binding_follows_edits);
    g_test_add_func("/admission/originals-cannot-be-forged", test_originals_cannot_be_forged);
    g_test_add_func("/admission/edit-keeps-state-and-later-changes", test_edit_keeps_state_and_later_changes);
    g_test_add_func("/admission/guarded-attributes", test_guarded_attributes);
    return g_test_run();
}
