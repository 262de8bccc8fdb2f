/* The one way to connect to this program's pool: over TLS if it has a token, else by the Unix socket in the home.
 * Either way the result is a plain socket that blocks and is closed on exec, or -1 on error. */
#pragma once
#include "wire/tunnel.h"

/* The file that holds the program's token, from KUNTUR_TOKEN_FILE; NULL if the pool is the one in the home. */
const char *dial_token_file(void);

/* Reads a token from this file instead, now. It must come before any other call here. */
bool dial_use_token(const char *path, GError **error);

/* The program's token, read once and borrowed. NULL if it has none, or, with *error set, if it cannot be read. */
const Token *dial_token(GError **error);

/* Whose jobs the program submits: the token's user, else the account's. */
const char *dial_user(void);

/* Fails, with advice, if the pool is remote: for a command that works only where the pool's home is. */
bool dial_require_home(GError **error);

/* Returns when the server has taken the token. */
int dial_pool(GError **error);

/* Never waits for the network: a remote pool's socket just hangs up if the call fails. Unless `tunnel` is NULL, it is
 * set to the tunnel that knows why, for the caller to free, or to NULL. Once the token is read, any thread may call. */
int dial_pool_soon(Tunnel **tunnel, GError **error);
