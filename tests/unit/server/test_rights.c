#include "classad/eval.h"
#include "job/attr.h"
#include "server/rights.h"

static void test_who_administers(void)
{
    static const struct {
        const char *user;
        bool administers;
    } cases[] = {
        {"root", true}, {"ann-x", true}, {"bob-x", true}, {"cy-x", false}, {"Ann-x", false}, {"ann-", false},
    };
    g_autoptr(Config) config =
        config_from_text(READER_SERVER, "UID_DOMAIN = here\nQUEUE_SUPER_USERS = ann-x, bob-x@here cy-x@there", NULL);

    g_assert_true(rights_of(g_get_user_name(), config).administers);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(rights_of(cases[i].user, config).administers, ==, cases[i].administers);
}

static void test_a_veil_hides_only_others_environments(void)
{
    static const struct {
        Rights rights;
        bool sees;
    } cases[] = {{{"ann", false}, true}, {{"bob", true}, true}, {{"bob", false}, false}};
    g_autoptr(Ad) cluster = ad_new(NULL);
    g_autoptr(Ad) plain = ad_new(cluster);
    g_autoptr(Ad) special = ad_new(cluster);

    ad_set_string(cluster, ATTR(Owner), "ann");
    ad_set_string(cluster, ATTR(Environment), "A=1");
    ad_set_string(special, name_intern("ENV"), "B=2");
    ad_set_int(special, ATTR(ProcId), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Veil veil = {.rights = cases[i].rights};
        g_autoptr(Ad) first = veil_apply(&veil, plain);
        g_autoptr(Ad) second = veil_apply(&veil, special);

        g_assert_cmpint(ad_lookup(first, ATTR(Environment)) != NULL, ==, cases[i].sees);
        g_assert_cmpint(ad_lookup(second, ATTR(Env)) != NULL, ==, cases[i].sees);
        g_assert_cmpstr(ad_get_string(second, ATTR(Owner), ""), ==, "ann");
        g_assert_cmpint(ad_get_int(second, ATTR(ProcId), 0), ==, 1);
        g_assert_true(ad_parent(first) == ad_parent(second));
        veil_clear(&veil);
    }
    g_assert_nonnull(ad_lookup(special, ATTR(Environment)));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rights/who-administers", test_who_administers);
    g_test_add_func("/rights/a-veil-hides-only-others-environments", test_a_veil_hides_only_others_environments);
    return g_test_run();
}
