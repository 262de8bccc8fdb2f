#include "job/attr.h"
#include "job/words.h"

typedef struct {
    const char *value;
    const char *expected; /* each word in brackets, or a part of the error */
} Case;

static char *bracketed(GStrv words)
{
    GString *text = g_string_new(NULL);

    for (char **word = words; *word; word++)
        g_string_append_printf(text, "[%s]", *word);
    g_strfreev(words);
    return g_string_free(text, FALSE);
}

static void check_cases(GStrv (*reader)(const char *, GError **), const Case *cases)
{
    for (; cases->value; cases++) {
        g_autoptr(GError) error = NULL;
        GStrv words = reader(cases->value, &error);
        g_autofree char *text = words ? bracketed(words) : NULL;
        if (text)
            g_assert_cmpstr(text, ==, cases->expected);
        else if (cases->expected[0] == '[' || !strstr(error->message, cases->expected))
            g_error("%s: %s", cases->value, error->message);
    }
}

static void test_arguments(void)
{
    static const Case cases[] = {
        {"  -n \t 4 ", "[-n][4]"},
        {"don't 'group this'", "[don't]['group][this']"},
        {"\\\"x\\\" a\\b\\", "[\"x\"][a\\b\\]"},
        {" \"-m 'to be' x''y '' ''''\" ", "[-m][to be][xy][][']"},
        {"\"\"\"q\"\" '\"\"'\"", "[\"q\"][\"]"},
        {"\"\"", ""},
        {"-m \"to be\"", "cannot group"},
        {"\"one\" two", "text follows"},
        {"\"one\"\"", "double quote that opens"},
        {"\"don't\"", "single quote at 't"},
        {0},
    };

    check_cases(words_read_arguments, cases);
}

static void test_environment(void)
{
    static const Case cases[] = {
        {";A=x y; B= 2;;C=", "[A=x y][B= 2][C=]"},
        {"\"A='x y' P=a;b Q=k=v\"", "[A=x y][P=a;b][Q=k=v]"},
        {"A=1;B", "\"B\" does not set"},
        {"\"=1\"", "\"=1\" does not set"},
        {0},
    };

    check_cases(words_read_environment, cases);
}

static void check_words(GStrv words, const char *expected)
{
    g_autofree char *text = bracketed(words);

    g_assert_cmpstr(text, ==, expected);
}

static void test_quoted_attributes_win(void)
{
    g_autoptr(Ad) job = ad_new(NULL);

    check_words(job_arguments(job, NULL), "");
    check_words(job_environment(job, NULL), "");
    ad_set_string(job, ATTR(Args), "'a b'");
    ad_set_string(job, ATTR(Env), "A=1 2;B=3");
    check_words(job_arguments(job, NULL), "['a][b']");
    check_words(job_environment(job, NULL), "[A=1 2][B=3]");
    ad_set_string(job, ATTR(Arguments), "'a b'");
    ad_set_string(job, ATTR(Environment), "C=4;5");
    check_words(job_arguments(job, NULL), "[a b]");
    check_words(job_environment(job, NULL), "[C=4;5]");
}

static GStrv random_words(GRand *random)
{
    static const char letters[] = "a' \t\n\"\\;";
    GStrv words = g_new0(char *, 5);

    for (int i = 0, count = g_rand_int_range(random, 0, 5); i < count; i++) {
        words[i] = g_strnfill(g_rand_int_range(random, 0, 5), 'a');
        for (char *letter = words[i]; *letter; letter++)
            *letter = letters[g_rand_int_range(random, 0, sizeof letters - 1)];
    }
    return words;
}

static void test_any_words_survive_an_ad(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Ad) job = ad_new(NULL);

    for (int round = 0; round < 2000; round++) {
        g_auto(GStrv) words = random_words(random);
        g_autofree char *text = words_join((const char *const *)words);
        ad_set_string(job, ATTR(Arguments), text);
        g_auto(GStrv) read = job_arguments(job, NULL);
        g_assert_cmpstrv(read, words);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/words/arguments", test_arguments);
    g_test_add_func("/words/environment", test_environment);
    g_test_add_func("/words/quoted-attributes-win", test_quoted_attributes_win);
    g_test_add_func("/words/any-words-survive-an-ad", test_any_words_survive_an_ad);
    return g_test_run();
}
