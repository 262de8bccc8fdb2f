#include "classad/curb.h"
#include "support.h"

#define ENDLESS "regexp(\"^(a+)+$\", \"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\")"

enum { NUMBER = 7 };

static Ad *signed_job(void)
{
    Ad *job = must_parse_ad("[Endless = " ENDLESS "; Sum = Other + 1; Other = 1; List = {" ENDLESS "}]");

    curb_forget(NUMBER);
    curb_sign(job, NUMBER);
    return job;
}

static Cost cost_of(const char *text, const Ad *job)
{
    g_autoptr(Expr) expr = must_parse(text);
    Cost cost;
    g_auto(Value) value G_GNUC_UNUSED = expr_eval_costed(expr, job, NULL, &cost);

    return cost;
}

static void test_who_is_to_blame(void)
{
    static const struct {
        const char *query;
        bool is_the_job;
    } cases[] = {
        {"Endless", true},
        {"Sum + List[0]", true},
        {"Sum + " ENDLESS, false},
        {ENDLESS " + Endless", false},
        {"countMatches(Sum, {[Other = " ENDLESS "]})", false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = signed_job();
        Cost cost = cost_of(cases[i].query, job);
        g_assert_cmpint(curb_is_imposed(NUMBER), ==, cases[i].is_the_job);
        g_assert_cmpint(cost.limit == NULL, ==, cases[i].is_the_job);
    }
}

static void test_a_number_is_reported_once(void)
{
    g_autoptr(Ad) job = signed_job();
    const char *limit;
    int number;

    check_value("Endless", job, NULL, "error");
    g_assert_true(curb_take_report(&number, &limit));
    g_assert_cmpint(number, ==, NUMBER);
    g_assert_cmpstr(limit, ==, "takes more steps than the limit of 4000000");
    check_value("Endless", job, NULL, "error");
    g_assert_false(curb_take_report(&number, &limit));
    curb_report_again(NUMBER);
    check_value("Endless", job, NULL, "error");
    g_assert_true(curb_take_report(&number, &limit));
}

static void test_a_curb_leaves_room_for_ordinary_work(void)
{
    g_autofree char *chain = nest("1 + ", "0", "", 2 * CURB_ALLOWED_STEPS);
    g_autofree char *query = g_strconcat("Sum + ", chain, NULL);
    g_autoptr(Ad) job = signed_job();

    ad_set(job, name_intern("Long"), must_parse(chain));
    curb_sign(job, NUMBER);
    check_value("Long", job, NULL, "4000");
    curb_impose(NUMBER);
    check_value("Long", job, NULL, "error");
    check_value(query, job, NULL, "4002");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/curb/who-is-to-blame", test_who_is_to_blame);
    g_test_add_func("/curb/a-number-is-reported-once", test_a_number_is_reported_once);
    g_test_add_func("/curb/a-curb-leaves-room-for-ordinary-work", test_a_curb_leaves_room_for_ordinary_work);
    return g_test_run();
}
