#include "web/json_values.h"
#include "web/timeline.h"

enum { START = 1000000, CAPACITY = 100000 };

/* User number N, whose name is N, has N cores. */
static void add_sample(Timeline *timeline, int64_t time, int users)
{
    g_auto(Shares) shares = {g_array_new(FALSE, FALSE, sizeof(SubmitterShare)),
                             .groups = g_array_new(FALSE, FALSE, sizeof(GroupShare))};
    GroupShare pool = {.quota = CAPACITY};

    for (int cores = 1; cores <= users; cores++) {
        g_autofree char *name = g_strdup_printf("%d", cores);
        g_array_append_vals(shares.submitters, &(SubmitterShare){g_intern_string(name), .in_use = cores}, 1);
        pool.in_use += cores;
    }
    g_array_append_val(shares.groups, pool);
    timeline_add(timeline, time, &shares);
}

static json_t *first_of(const json_t *object, const char *array)
{
    return json_array_get(json_object_get(object, array), 0);
}

static void test_longer_spans_have_longer_steps(void)
{
    static const int steps[][2] = {{600, 2}, {3600, 10}, {21600, 60}, {TIMELINE_LONGEST_SPAN, 240}};
    const int64_t end = START + 2 * TIMELINE_LONGEST_SPAN;
    Timeline *timeline = timeline_new();

    for (int64_t time = START; time <= end; time += TIMELINE_INTERVAL)
        add_sample(timeline, time, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        int span = steps[i][0], step = steps[i][1];
        g_autoptr(json_t) shown = timeline_show(timeline, end - span, NULL);
        g_assert_cmpint(json_integer_value(json_object_get(shown, "step")), ==, step);
        g_assert_cmpuint(json_array_size(json_object_get(shown, "times")), <=, 360);
        g_assert_cmpint(json_integer_value(first_of(shown, "times")), <=, end - span + step);
    }
    timeline_free(timeline);
}

static void test_many_users(void)
{
    Timeline *timeline = timeline_new();

    add_sample(timeline, START, 150);

    g_autoptr(json_t) all = timeline_show(timeline, START, NULL);
    g_assert_cmpuint(json_array_size(json_object_get(all, "users")), ==, 8);
    g_assert_cmpstr(json_string_value(json_object_get(first_of(all, "users"), "name")), ==, "150");
    g_assert_cmpint(json_integer_value(first_of(all, "others")), ==, 142 * 143 / 2);

    g_autoptr(json_t) kept = timeline_show(timeline, START, "51");
    g_autoptr(json_t) unknown = timeline_show(timeline, START, "50");
    g_assert_cmpint(json_integer_value(first_of(first_of(kept, "users"), "cores")), ==, 51);
    g_assert_true(json_is_null(first_of(first_of(unknown, "users"), "cores")));
    timeline_free(timeline);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/timeline/longer-spans-have-longer-steps", test_longer_spans_have_longer_steps);
    g_test_add_func("/timeline/many-users", test_many_users);
    return g_test_run();
}
