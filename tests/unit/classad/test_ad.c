#include "support.h"

static void test_parent_shows_through(void)
{
    g_autoptr(Ad) cluster = must_parse_ad("[Size = 1; Double = 2 * Size]");
    g_autoptr(Ad) job = ad_new(cluster);

    ad_set_int(job, name_intern("SIZE"), 5);

    g_autoptr(Ad) flat = ad_flatten(job);
    g_assert_cmpuint(ad_size(job), ==, 1);
    check_value("Double", job, NULL, "10");
    ad_remove(job, name_intern("size"));
    ad_remove(job, name_intern("Double"));
    check_value("Double", job, NULL, "2");
    ad_set_parent(job, NULL);
    check_value("Double", job, NULL, "undefined");
    check_value("MY", flat, NULL, "[ Size = 5; Double = 2 * Size ]");
}

static void test_an_ad_stored_in_itself_is_a_snapshot(void)
{
    g_autoptr(Ad) ad = must_parse_ad("[n = 1]");

    ad_set(ad, name_intern("before"), expr_new_value(&(Value){.type = VALUE_AD, .ad = ad}));
    ad_set_int(ad, name_intern("n"), 2);
    check_value("MY", ad, NULL, "[ n = 2; before = [ n = 1 ] ]");
}

enum { NAME_COUNT = 40 };

static Name numbered_name(int number)
{
    g_autofree char *text = g_strdup_printf("n%d", number);

    return name_intern(text);
}

/* The model holds each attribute's number, or 0 where the ad has none. */
static void change_at_random(Ad *ad, int *model, GRand *random)
{
    g_autoptr(GArray) batch = attributes_new();
    int how = g_rand_int_range(random, 0, 3);

    for (int count = g_rand_int_range(random, 0, 10); count > 0; count--) {
        int i = g_rand_int_range(random, 0, NAME_COUNT);
        model[i] = how ? g_rand_int_range(random, 1, 1000) : 0;
        if (how == 0)
            ad_remove(ad, numbered_name(i));
        else if (how == 1)
            ad_set_int(ad, numbered_name(i), model[i]);
        else
            g_array_append_vals(batch, &(Attribute){numbered_name(i), expr_new_int(model[i])}, 1);
    }
    ad_set_all(ad, batch);
}

static void test_agrees_with_a_plain_array(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Ad) ad = ad_new(NULL);
    int model[NAME_COUNT] = {0};

    for (int round = 0; round < 500; round++) {
        size_t size = 0;
        change_at_random(ad, model, random);
        for (int i = 0; i < NAME_COUNT; i++) {
            g_assert_cmpint(ad_get_int(ad, numbered_name(i), 0), ==, model[i]);
            size += model[i] != 0;
        }
        g_assert_cmpuint(ad_size(ad), ==, size);
    }
}

static void test_equality(void)
{
    static const struct {
        const char *first;
        const char *second;
        bool equal;
    } cases[] = {
        {"my.A + F(b)", "MY.a+f(B)", true},
        {"[a = 1; b = 2]", "[B = 2; a = 1]", true},
        {"a is b", "a =?= b", true},
        {"MY.a", "TARGET.a", false},
        {"\"a\"", "\"A\"", false},
        {"1", "1.0", false},
        {"1", "true", false},
        {"a + b", "a - b", false},
        {"(a)", "a", false},
        {"[a = 1]", "[b = 1]", false},
        {"{1}", "{1, 1}", false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Expr) first = must_parse(cases[i].first);
        g_autoptr(Expr) second = must_parse(cases[i].second);
        g_assert_cmpint(expr_equal(first, second), ==, cases[i].equal);
        g_assert_true(!cases[i].equal || expr_hash(first) == expr_hash(second));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ad/parent-shows-through", test_parent_shows_through);
    g_test_add_func("/ad/an-ad-stored-in-itself-is-a-snapshot", test_an_ad_stored_in_itself_is_a_snapshot);
    g_test_add_func("/ad/agrees-with-a-plain-array", test_agrees_with_a_plain_array);
    g_test_add_func("/ad/equality", test_equality);
    return g_test_run();
}
