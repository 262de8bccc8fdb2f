#include "config/text.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static void test_saved_forms_agree(void)
{
    static const char *const forms[] = {
        "a\n\nb\n", "a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb\r", "a\r\n\nb\r", "\uFEFFa\r\n\r\nb",
    };

    for (size_t index = 0; index < G_N_ELEMENTS(forms); index++) {
        g_autofree char *text = text_from_bytes(forms[index], strlen(forms[index]), "f", NULL);
        g_assert_cmpstr(text, ==, "a\n\nb\n");
    }
}

static void test_what_is_no_text(void)
{
    static const struct {
        const char *bytes;
        size_t length;
        const char *message;
    } cases[] = {
        {BYTES("\xFF\xFE"
               "a\0"),
         "f is in UTF-16; save it as UTF-8"},
        {BYTES("\xFE\xFF\0a"), "f is in UTF-16; save it as UTF-8"},
        {BYTES("a\nb\0\n"), "f:2: there is a NUL byte, so this is binary or UTF-16; save it as UTF-8 text"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(text_from_bytes(cases[index].bytes, cases[index].length, "f", &error));
        g_assert_cmpstr(error->message, ==, cases[index].message);
    }
}

static void test_files_that_cannot_be_read(void)
{
    static const char *const cases[][2] = {
        {"/", "cannot read /: Is a directory"},
        {"/no/such/file", "cannot read /no/such/file: No such file or directory"},
        {"/dev/zero", "/dev/zero:1: there is a NUL byte*"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(text_from_file(cases[index][0], &error));
        g_assert_true(g_pattern_match_simple(cases[index][1], error->message));
    }
}

static void test_commands(void)
{
    static const char *const failing[][2] = {
        {"false", "`false` failed: *1"},
        {"/no/such/program", "cannot run `/no/such/program`: *"},
        {"cat /dev/zero", "the output of `cat /dev/zero`:1: there is a NUL byte*"},
    };
    g_autofree char *text = text_from_command("printf '%s\\r\\n%s' 'a b' $HOME", NULL);

    g_assert_cmpstr(text, ==, "a b\n$HOME\n");
    for (size_t index = 0; index < G_N_ELEMENTS(failing); index++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(text_from_command(failing[index][0], &error));
        g_assert_true(g_pattern_match_simple(failing[index][1], error->message));
    }
}

static void test_lists(void)
{
    g_auto(GStrv) words = text_split_list(" a,b ,, c\td\ne,");

    g_assert_cmpstrv(words, ((const char *[]){"a", "b", "c", "d", "e", NULL}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/saved-forms-agree", test_saved_forms_agree);
    g_test_add_func("/text/what-is-no-text", test_what_is_no_text);
    g_test_add_func("/text/files-that-cannot-be-read", test_files_that_cannot_be_read);
    g_test_add_func("/text/commands", test_commands);
    g_test_add_func("/text/lists", test_lists);
    return g_test_run();
}
