#include "classad/eval.h"
#include "job/attr.h"
#include "job/tag.h"

static Expr *parse(const char *text)
{
    Expr *expr = expr_parse(text, SYNTAX_NEW, NULL);

    g_assert_nonnull(expr);
    return expr;
}

static Clues clues_of(const char *constraint)
{
    g_autoptr(Expr) expr = parse(constraint);

    return clues_read(expr);
}

static Ad *sample_job(void)
{
    Ad *job = ad_new(NULL);

    ad_set_int(job, ATTR(ClusterId), 12);
    ad_set_string(job, ATTR(Owner), "ann");
    ad_set_string(job, ATTR(User), "ann@example.org");
    return job;
}

static void test_stored_tags_never_change(void)
{
    g_autoptr(Ad) job = sample_job();
    Tag tags[MOST_JOB_TAGS];

    ad_set_string(job, ATTR(JobBatchName), "A");
    ad_set_string(job, ATTR(Owner), "foobar");
    ad_set_string(job, ATTR(User), "foobar@example.org");
    g_assert_cmpuint(job_tags(job, tags), ==, 3);
    g_assert_cmphex(tags[0], ==, 0x010000000000000c);
    g_assert_cmphex(tags[1], ==, 0x0363dc4c8601ec8c);
    g_assert_cmphex(tags[2], ==, 0x06944171f73967e8);
}

static void test_constraints_rule_jobs_out(void)
{
    static const struct {
        const char *constraint;
        bool fits;
    } cases[] = {
        {"Owner == \"ANN\"", true},
        {"Owner == \"bob\"", false},
        {"(\"bob\" =?= my.owner)", false},
        {"User == \"bob@example.org\"", false},
        {"AcctGroupUser == \"ann\"", false},
        {"false || member(Owner, {\"bob\", \"cy\"}) || member(User, {\"bob\"})", false},
        {"member(Owner, {\"bob\", \"ann\"})", true},
        {"ClusterId == 13 || DAGManJobId == 12", false},
        {"ClusterId == 12 || DAGManJobId == 12", true},
        {"Owner == \"ann\" && ExitCode > 0 && DAGManJobId == 3", false},
        {"Owner == \"bob\" || ExitCode > 0", true},
        {"Owner != \"bob\"", true},
        {"Owner == \"bob\" == false", true},
        {"ClusterId == 13.0", true},
        {"false", false},
    };
    g_autoptr(Ad) job = sample_job();

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Clues) clues = clues_of(cases[i].constraint);
        g_test_message("%s", cases[i].constraint);
        g_assert_cmpint(clues_fit(&clues, job), ==, cases[i].fits);
    }
}

static void test_constraints_name_jobs(void)
{
    static const struct {
        const char *constraint;
        JobId id;
    } cases[] = {
        {"ClusterId == 12", {12, WHOLE_CLUSTER}},
        {"(ProcId == 0) && (JobStatus == 4 && 12 =?= ClusterId)", {12, 0}},
        {"ClusterId == 12 && ProcId == 4294967296", {12, WHOLE_CLUSTER}},
        {"ClusterId == 12 || ProcId == 3", {0, WHOLE_CLUSTER}},
        {"member(ClusterId, {12, 13})", {0, WHOLE_CLUSTER}},
        {"TARGET.ClusterId == 12", {0, WHOLE_CLUSTER}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Clues) clues = clues_of(cases[i].constraint);
        g_assert_cmpint(job_id_compare(clues.id, cases[i].id), ==, 0);
    }
}

#define PICK(choices) ((choices)[g_test_rand_int_range(0, G_N_ELEMENTS(choices))])

static const char *const NAMES[] = {"Owner", "User", "DAGManJobId", "JobBatchName", "Other"};
static const char *const VALUES[] = {"\"ann\"", "\"Ann\"", "\"ann@x\"", "\"\"", "0",     "1",        "1.0",
                                     "true",    "false",   "2 - 1",     "-1",   "Other", "undefined"};

static char *random_test(int depth)
{
    static const char *const comparisons[] = {"==", "=?=", "!=", "<="}, *const links[] = {"&&", "||", "||", "?:"};

    if (depth == 0 && g_test_rand_bit())
        return g_strdup_printf("%s %s %s", PICK(NAMES), PICK(comparisons), PICK(VALUES));
    if (depth == 0)
        return g_strdup_printf("member(%s, {%s, %s})", PICK(NAMES), PICK(VALUES), PICK(VALUES));

    g_autofree char *left = random_test(depth - 1);
    g_autofree char *right = random_test(g_test_rand_int_range(0, depth));
    return g_strdup_printf("%s(%s %s %s)", g_test_rand_int_range(0, 9) ? "" : "!", left, PICK(links), right);
}

static bool shares_a_tag(const Clues *clues, const Ad *job)
{
    Tag tags[MOST_JOB_TAGS];

    for (size_t i = job_tags(job, tags); i--;) {
        for (guint k = 0; k < clues->tags->len; k++) {
            if (tags[i] == g_array_index(clues->tags, Tag, k))
                return true;
        }
    }
    return false;
}

static void test_no_job_that_satisfies_is_ruled_out(void)
{
    int ruled_out = 0;

    for (int round = 0; round < 20000; round++) {
        g_autofree char *text = random_test(round % 3);
        g_autoptr(Expr) constraint = parse(text);
        g_auto(Clues) clues = clues_read(constraint);
        g_autoptr(Ad) job = ad_new(NULL);
        for (int i = 0; i < 6; i++)
            ad_set(job, name_intern(PICK(NAMES)), parse(PICK(VALUES)));
        g_assert_cmpint(clues_fit(&clues, job), ==, !clues.tags || shares_a_tag(&clues, job));
        g_assert_true(clues_fit(&clues, job) || !expr_holds(constraint, job, NULL, NULL));
        ruled_out += !clues_fit(&clues, job);
    }
    g_assert_cmpint(ruled_out, >, 500);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tag/stored-tags-never-change", test_stored_tags_never_change);
    g_test_add_func("/tag/constraints-rule-jobs-out", test_constraints_rule_jobs_out);
    g_test_add_func("/tag/constraints-name-jobs", test_constraints_name_jobs);
    g_test_add_func("/tag/no-job-that-satisfies-is-ruled-out", test_no_job_that_satisfies_is_ruled_out);
    return g_test_run();
}
