/* A token: all that a caller needs to find a pool, to know it, and to be known by it. It is one line:
 *
 *     kuntur://[USER@]HOST:PORT/FINGERPRINT/SECRET[/root]
 *
 * The server goes by the secret alone. USER, which a worker's token lacks, only tells the commands whose jobs to show.
 * /root lets a root worker run root's jobs. It stands in the token so that no server can claim that right later.
 */
#pragma once
#include "wire/address.h"

enum { TOKEN_DIGITS = 64 /* hexadecimal, in a fingerprint and in a secret */ };

typedef struct {
    char *user; /* NULL in a worker's */
    Address server;
    char *fingerprint;
    char *secret;
    bool serves_root;
} Token;

/* Takes a file's text, which may have blank lines and a byte-order mark. NULL on error, which never shows the text. */
Token *token_parse(const char *text, GError **error);
Token *token_read(const char *path, GError **error);
void token_free(Token *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Token, token_free)

/* The caller frees it. */
char *token_format(const Token *token);

/* Whether a token can be made out to this name. */
bool token_check_user(const char *user, GError **error);
