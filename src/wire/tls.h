/* TLS 1.3 without authorities: a server has one self-signed certificate, and a caller knows its fingerprint.
 * OpenSSL is initialised by the first call here, so a command on the Unix socket never pays for it. */
#pragma once
#include "base/error.h"

#include <openssl/types.h>

typedef SSL_CTX TlsContext;

/* A server's. Reads the key and the certificate from the file, which it makes if there is none. NULL on error. */
TlsContext *tls_server_context(const char *path, GError **error);

/* A caller's, which completes a handshake only with that certificate. Borrows the fingerprint. NULL on error. */
TlsContext *tls_caller_context(const char *fingerprint, GError **error);

void tls_context_free(TlsContext *context);

/* The SHA-256 of a server's certificate, in hexadecimal. The caller frees it. */
char *tls_fingerprint(const TlsContext *context);

/* 256 random bits in hexadecimal. The caller frees them. */
char *tls_new_secret(void);

/* OpenSSL's words for this thread's last failure. */
const char *tls_failure(void);
