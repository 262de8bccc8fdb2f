#include "wire/token.h"
#include "base/byte_order_mark.h"
#include "base/fd.h"
#include "base/printable.h"

#include <fcntl.h>
#include <unistd.h>

enum { LONGEST_USER = 64, LONGEST_FILE = 16 << 10 };

static const char SCHEME[] = "kuntur://";
static const char ROOT_MARK[] = "/root";

bool token_check_user(const char *user, GError **error)
{
    size_t length = strspn(user, PLAIN_CHARACTERS);

    if ((g_ascii_isalnum(*user) || *user == '_') && !user[length] && length <= LONGEST_USER)
        return true;
    return fail(error,
                "\"%s\" cannot be a user's name; give up to %d letters, digits, dots, dashes and underscores, "
                "with no dot or dash first",
                user, LONGEST_USER);
}

static bool read_digits(const char *text, char **digits)
{
    *digits = g_ascii_strdown(text, -1);
    return strlen(text) == TOKEN_DIGITS && strspn(*digits, G_CSET_DIGITS "abcdef") == TOKEN_DIGITS;
}

static bool read_authority(const char *text, Token *token)
{
    const char *at = strchr(text, '@');

    token->user = at ? g_strndup(text, at - text) : NULL;
    return (!at || token_check_user(token->user, NULL)) &&
           address_parse(at ? at + 1 : text, true, &token->server, NULL);
}

Token *token_parse(const char *text, GError **error)
{
    g_autofree char *line = g_strdup(skip_byte_order_mark(text));
    g_autoptr(Token) token = g_new0(Token, 1);

    if (g_ascii_strncasecmp(g_strstrip(line), SCHEME, strlen(SCHEME)) != 0) {
        fail(error, "it holds no token; save in it the line that `kuntur token create` prints");
        return NULL;
    }
    char *last = strrchr(line + strlen(SCHEME), '/');
    token->serves_root = last && g_ascii_strcasecmp(last, ROOT_MARK) == 0;
    if (token->serves_root)
        *last = '\0';

    g_auto(GStrv) parts = g_strsplit(line + strlen(SCHEME), "/", 3);
    if (g_strv_length(parts) == 3 && read_authority(parts[0], token) && read_digits(parts[1], &token->fingerprint) &&
        read_digits(parts[2], &token->secret))
        return g_steal_pointer(&token);
    fail(error, "the token in it is damaged; it must be the whole line that `kuntur token create` prints, and no more");
    return NULL;
}

/* The file may be a pipe, or by mistake something endless. */
Token *token_read(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[LONGEST_FILE + 1];
    size_t length = 0;
    ssize_t count = -1;

    while (fd >= 0 && (count = TEMP_FAILURE_RETRY(read(fd, text + length, LONGEST_FILE - length))) > 0)
        length += count;
    if (count < 0) {
        fail_errno(error, "cannot read the token file %s", path);
        return NULL;
    }
    text[length] = '\0';
    Token *token = token_parse(text, error);
    if (!token)
        error_locate(error, &(Origin){path, 0});
    return token;
}

void token_free(Token *token)
{
    g_free(token->user);
    address_clear(&token->server);
    g_free(token->fingerprint);
    g_free(token->secret);
    g_free(token);
}

char *token_format(const Token *token)
{
    g_autofree char *server = address_format(&token->server);

    return g_strconcat(SCHEME, token->user ? token->user : "", token->user ? "@" : "", server, "/", token->fingerprint,
                       "/", token->secret, token->serves_root ? ROOT_MARK : "", NULL);
}
