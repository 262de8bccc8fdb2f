#include "cli/exit_rule.h"

static const char *const quantifiers[] = {[OF_ALL] = "all", [OF_ANY] = "any", [OF_NONE] = "none", NULL};
static const char *const standings[] = {
    [STANDING_ACTIVE] = "active", [STANDING_DONE] = "done", [STANDING_IDLE] = "idle", [STANDING_HELD] = "held", NULL};

static int index_of(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

bool exit_rules_add(GArray *rules, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", 3);
    int quantifier = parts[0] && parts[1] ? index_of(quantifiers, parts[0]) : -1;
    int standing = quantifier >= 0 ? index_of(standings, parts[1]) : -1;
    gint64 status = 0;

    if (standing < 0 || (parts[2] && !g_ascii_string_to_signed(parts[2], 10, 0, 255, &status, NULL)))
        return fail(
            error,
            "-exit %s: write all, any or none, then active, done, idle or held, and perhaps a status up to 255, "
            "as in any,held,1",
            text);
    ExitRule rule = {quantifier, standing, (int)status};
    g_array_append_val(rules, rule);
    return true;
}

const ExitRule *exit_rules_find(const GArray *rules, const int64_t counts[STANDINGS], int64_t total)
{
    for (guint i = 0; i < rules->len; i++) {
        const ExitRule *rule = &g_array_index(rules, ExitRule, i);
        int64_t count = counts[rule->standing];
        if (rule->quantifier == OF_ANY ? count > 0 : count == (rule->quantifier == OF_ALL ? total : 0))
            return rule;
    }
    return NULL;
}

char *exit_rule_describe(const ExitRule *rule)
{
    return g_strjoin(" ", quantifiers[rule->quantifier], standings[rule->standing], NULL);
}
