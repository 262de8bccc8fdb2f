#include "wire/token.h"

#define ONES "1111111111111111111111111111111111111111111111111111111111111111"
#define AS "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define KEYS "/" ONES "/" AS

static void test_addresses_read_back_the_same(void)
{
    const char *const texts[] = {"pool.example.org:9618", "127.0.0.1:1", "[::1]:65535", "*:80", "[::]:80"};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(Address) address = {0};
        g_assert_true(address_parse(texts[i], true, &address, NULL));
        g_autofree char *text = address_format(&address);
        g_assert_cmpstr(text, ==, texts[i]);
        g_assert_cmpint(address_is_wildcard(&address), ==, i >= 3);
    }
}

static void test_bad_addresses_are_refused(void)
{
    const char *const texts[] = {"",       "host",   "host:",   ":80",      "host:0", "host:65536", "host:-1",
                                 "::1:80", "[::1:1", "[::1]80", "[host]:1", "a b:1",  "a/b:1",      "[]:1"};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(Address) address = {0};
        g_assert_false(address_parse(texts[i], true, &address, NULL));
    }
}

static void test_a_token_reads_the_same_however_it_was_saved(void)
{
    const char *const clean = "kuntur://ann@[::1]:9618" KEYS;
    const char *const forms[] = {"%s", "%s\n", "\xEF\xBB\xBF%s\r\n", "\r\n\n  %s \t\r\n\r\n"};

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GString) saved = g_string_new(forms[i]);
        g_string_replace(saved, "%s", clean, 1);
        g_autoptr(Token) token = token_parse(saved->str, NULL);
        g_autofree char *text = token_format(token);
        g_assert_cmpstr(text, ==, clean);
        g_assert_cmpstr(token->user, ==, "ann");
        g_assert_cmpstr(token->secret, ==, AS);
    }
}

static void test_only_the_mark_lets_a_worker_serve_root(void)
{
    const char *const texts[] = {"kuntur://root:1" KEYS, "kuntur://a:1" KEYS "/root\r\n", "KUNTUR://A:1" KEYS "/ROOT"};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Token) token = token_parse(texts[i], NULL);
        g_assert_cmpint(token->serves_root, ==, i > 0);
        g_assert_cmpstr(token->secret, ==, AS);
    }
}

static void test_a_damaged_token_is_refused_and_not_shown(void)
{
    const char *const texts[] = {"",
                                 AS,
                                 "kuntur://",
                                 "kuntur://root",
                                 "kuntur://host" KEYS,
                                 "kuntur://@host:1" KEYS,
                                 "kuntur://host:1/" AS,
                                 "kuntur://host:1" KEYS "a",
                                 "kuntur://host:1" KEYS "\nkuntur://host:1" KEYS};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(token_parse(texts[i], &error));
        g_assert_null(strstr(error->message, AS));
    }
}

static void test_an_endless_file_is_refused(void)
{
    g_assert_null(token_read("/dev/zero", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/reads-back", test_addresses_read_back_the_same);
    g_test_add_func("/address/bad", test_bad_addresses_are_refused);
    g_test_add_func("/token/as-saved", test_a_token_reads_the_same_however_it_was_saved);
    g_test_add_func("/token/root-mark", test_only_the_mark_lets_a_worker_serve_root);
    g_test_add_func("/token/damaged", test_a_damaged_token_is_refused_and_not_shown);
    g_test_add_func("/token/endless-file", test_an_endless_file_is_refused);
    return g_test_run();
}
