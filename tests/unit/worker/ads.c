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

Terms *terms_of_text(const char *text, GError **error)
{
    g_autoptr(Config) config = config_from_text(READER_WORKER, text, NULL);

    g_assert_nonnull(config);
    return terms_read(config, &(MachineSurvey){"node1", .since = 1000, .free_disk = 7000, .total_disk = 9000}, error);
}
