#include "support.h"

#include <stdio.h>

static FILE *real_output;
static char *captured;
static size_t captured_length;

Ad *make_ad(const Ad *parent, const char *attributes)
{
    g_auto(GStrv) items = g_strsplit(attributes, ";", -1);
    Ad *ad = ad_new(parent);

    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, "=", 2);
        Expr *expr = expr_parse(parts[1], SYNTAX_NEW, NULL);
        g_assert_nonnull(expr);
        ad_set(ad, name_intern(parts[0]), expr);
    }
    return ad;
}

/* The GNU C library documents stdout as a variable that a program may set. */
void capture_output(void)
{
    real_output = stdout;
    stdout = open_memstream(&captured, &captured_length);
}

char *captured_output(void)
{
    fclose(stdout);
    stdout = real_output;
    return g_steal_pointer(&captured);
}

void assert_printed(const char *expected)
{
    g_autofree char *actual = captured_output();

    g_assert_cmpstr(actual, ==, expected);
}
