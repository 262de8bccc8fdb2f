/* The text of a token's file. A token that is read must be written as text that reads the same. */
#include "cell.h"
#include "wire/token.h"

void fuzz(const char *bytes, size_t length G_GNUC_UNUSED)
{
    GError *error = NULL;
    g_autoptr(Token) token = token_parse(bytes, &error);

    cell_check_outcome(token, &error);
    if (!token)
        return;

    g_autofree char *text = token_format(token);
    g_autoptr(Token) again = token_parse(text, NULL);
    g_assert_nonnull(again);

    g_autofree char *text_again = token_format(again);
    g_assert_cmpstr(text, ==, text_again);
}
