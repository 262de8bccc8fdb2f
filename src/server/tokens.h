/* The tokens that this server has issued. It keeps only a digest of each secret, and remembers a token for a month
 * after its end, so as to tell a caller why it no longer works. */
#pragma once
#include "server/journal.h"
#include "server/rulebook.h"
#include "wire/tls.h"

typedef struct Tokens Tokens;

/* Borrows its arguments. */
Tokens *tokens_new(struct event_base *loop, Journal *journal, const Rulebook *rulebook);
void tokens_free(Tokens *tokens);

/* With SERVER_LISTEN, also reads the key and certificate in the home, or makes them. */
bool tokens_load(Tokens *tokens, Store *store, GError **error);

/* Fails, with advice, if the server has no port for a token to lead to. */
bool tokens_can_issue(const Tokens *tokens, GError **error);

typedef struct {
    const char *user; /* NULL for a worker's token */
    int64_t lifetime; /* in seconds; 0 for no end */
    const char *note; /* what `token list` says that it is for; may be NULL */
} TokenOrder;

/* Returns the token's text, one line without its newline, and sets *id; the caller frees both. NULL on error. The
 * token joins the journal's open batch, so it should leave the server only after that commit. */
char *tokens_issue(Tokens *tokens, const TokenOrder *order, char **id, GError **error);

/* Cuts the token's connections too; their owners hear of it on a later turn of the loop. It fails only for an id that
 * is not known, so it may be repeated. */
bool tokens_revoke(Tokens *tokens, const char *id, GError **error);

/* Adds a new ad for each token, the oldest first: Id, Role, User, Note, Created, Expires, Revoked and State. */
void tokens_describe(const Tokens *tokens, GPtrArray *ads);

/* The rest is for the TLS port. */

/* SERVER_LISTEN as it was when the server started. If it was unset, the host and the identity are NULL. */
const Address *tokens_port(const Tokens *tokens);
TlsContext *tokens_identity(const Tokens *tokens);

/* Sets the id and the user (NULL for a worker) of the token with this secret, borrowed for this turn of the loop. */
bool tokens_check(const Tokens *tokens, const char *secret, const char **id, const char **user, GError **error);

/* Has ended(id, data) called whenever a token is revoked or expires. */
void tokens_watch(Tokens *tokens, void (*ended)(const char *id, void *data), void *data);
