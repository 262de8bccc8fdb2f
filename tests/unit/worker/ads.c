#include "ads.h"

Ad *ad_of_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    Ad *ad = ad_new(NULL);

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) sides = g_strsplit(*line, " = ", 2);
        Expr *expr = expr_parse(sides[1], SYNTAX_OLD, NULL);
        g_assert_nonnull(expr);
        ad_set(ad, name_intern(sides[0]), expr);
    }
    return ad;
}
