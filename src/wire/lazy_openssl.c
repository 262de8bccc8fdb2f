/* Loads OpenSSL when it is first called. To map and relocate it costs a third of a `kuntur submit`, and only a command
 * that crosses the network needs it.
 *
 * Each function of OpenSSL's that Kuntur calls is defined here, checked against OpenSSL's own headers, to pass the call
 * on. With one missing the program still works, but every command links the library again. */
#include "base/log.h"

#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <unistd.h>

static const char LIBRARY[] = "libssl.so." G_STRINGIFY(OPENSSL_SHLIB_VERSION); /* brings libcrypto with it */

static void *find(const char *name)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY), *function = library ? dlsym(library, name) : NULL;

    if (function)
        return function;
    log_write("error: ", "cannot load OpenSSL (%s); install the package that has %s", dlerror(), LIBRARY);
    _exit(EXIT_FAILURE);
}

static void *find_once(void **known, const char *name)
{
    if (!g_atomic_pointer_get(known))
        g_atomic_pointer_set(known, find(name));
    return g_atomic_pointer_get(known);
}

/* Hidden, so that the library's calls to itself do not come here. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments come in their own */
#define DEFINE(type, name, parameters, statement, arguments)               \
    G_GNUC_INTERNAL type name parameters                                   \
    {                                                                      \
        static void *known;                                                \
        statement((__typeof__(name) *)find_once(&known, #name)) arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define FUNCTION(type, name, parameters, arguments) DEFINE(type, name, parameters, return, arguments)
#define PROCEDURE(name, parameters, arguments) DEFINE(void, name, parameters, , arguments)

/* clang-format off */
FUNCTION(int, ASN1_INTEGER_set, (ASN1_INTEGER *a, long v), (a, v))
FUNCTION(int, ASN1_TIME_set_string_X509, (ASN1_TIME *s, const char *str), (s, str))
FUNCTION(long, BIO_ctrl, (BIO *bp, int cmd, long larg, void *parg), (bp, cmd, larg, parg))
FUNCTION(int, BIO_free, (BIO *a), (a))
FUNCTION(BIO *, BIO_new, (const BIO_METHOD *type), (type))
FUNCTION(const BIO_METHOD *, BIO_s_mem, (void), ())
PROCEDURE(ERR_clear_error, (void), ())
FUNCTION(unsigned long, ERR_get_error, (void), ())
FUNCTION(const char *, ERR_reason_error_string, (unsigned long e), (e))
PROCEDURE(EVP_PKEY_free, (EVP_PKEY *pkey), (pkey))
FUNCTION(const EVP_MD *, EVP_sha256, (void), ())
FUNCTION(int, OPENSSL_init_ssl, (uint64_t opts, const OPENSSL_INIT_SETTINGS *settings), (opts, settings))
FUNCTION(int, PEM_write_bio_PrivateKey, (BIO *out, const EVP_PKEY *x, const EVP_CIPHER *enc, const unsigned char
         *kstr, int klen, pem_password_cb *cb, void *u), (out, x, enc, kstr, klen, cb, u))
FUNCTION(int, PEM_write_bio_X509, (BIO *out, const X509 *x), (out, x))
FUNCTION(int, RAND_priv_bytes, (unsigned char *buf, int num), (buf, num))
FUNCTION(long, SSL_CTX_ctrl, (SSL_CTX *ctx, int cmd, long larg, void *parg), (ctx, cmd, larg, parg))
PROCEDURE(SSL_CTX_free, (SSL_CTX *ctx), (ctx))
FUNCTION(X509 *, SSL_CTX_get0_certificate, (const SSL_CTX *ctx), (ctx))
FUNCTION(SSL_CTX *, SSL_CTX_new, (const SSL_METHOD *meth), (meth))
PROCEDURE(SSL_CTX_set_cert_verify_callback, (SSL_CTX *ctx, int (*cb)(X509_STORE_CTX *, void *), void *arg), (ctx, cb,
         arg))
FUNCTION(int, SSL_CTX_set_num_tickets, (SSL_CTX *ctx, size_t num_tickets), (ctx, num_tickets))
PROCEDURE(SSL_CTX_set_verify, (SSL_CTX *ctx, int mode, SSL_verify_cb callback), (ctx, mode, callback))
FUNCTION(int, SSL_CTX_use_PrivateKey_file, (SSL_CTX *ctx, const char *file, int type), (ctx, file, type))
FUNCTION(int, SSL_CTX_use_certificate_file, (SSL_CTX *ctx, const char *file, int type), (ctx, file, type))
PROCEDURE(SSL_free, (SSL *ssl), (ssl))
FUNCTION(int, SSL_get_error, (const SSL *s, int ret_code), (s, ret_code))
FUNCTION(int, SSL_get_fd, (const SSL *s), (s))
FUNCTION(BIO *, SSL_get_rbio, (const SSL *s), (s))
FUNCTION(long, SSL_get_verify_result, (const SSL *ssl), (ssl))
FUNCTION(SSL *, SSL_new, (SSL_CTX *ctx), (ctx))
FUNCTION(int, SSL_peek, (SSL *ssl, void *buf, int num), (ssl, buf, num))
FUNCTION(int, SSL_read, (SSL *ssl, void *buf, int num), (ssl, buf, num))
PROCEDURE(SSL_set_accept_state, (SSL *s), (s))
PROCEDURE(SSL_set_connect_state, (SSL *s), (s))
FUNCTION(int, SSL_set_fd, (SSL *s, int fd), (s, fd))
FUNCTION(int, SSL_write, (SSL *ssl, const void *buf, int num), (ssl, buf, num))
FUNCTION(const SSL_METHOD *, TLS_method, (void), ())
FUNCTION(int, X509_NAME_add_entry_by_txt, (X509_NAME *name, const char *field, int type, const unsigned char *bytes,
         int len, int loc, int set), (name, field, type, bytes, len, loc, set))
FUNCTION(X509 *, X509_STORE_CTX_get0_cert, (const X509_STORE_CTX *ctx), (ctx))
PROCEDURE(X509_STORE_CTX_set_error, (X509_STORE_CTX *ctx, int s), (ctx, s))
FUNCTION(int, X509_digest, (const X509 *data, const EVP_MD *type, unsigned char *md, unsigned int *len), (data, type,
         md, len))
PROCEDURE(X509_free, (X509 *a), (a))
FUNCTION(ASN1_INTEGER *, X509_get_serialNumber, (X509 *x), (x))
FUNCTION(X509_NAME *, X509_get_subject_name, (const X509 *a), (a))
FUNCTION(ASN1_TIME *, X509_getm_notAfter, (const X509 *x), (x))
FUNCTION(ASN1_TIME *, X509_getm_notBefore, (const X509 *x), (x))
FUNCTION(ASN1_TIME *, X509_gmtime_adj, (ASN1_TIME *s, long adj), (s, adj))
FUNCTION(X509 *, X509_new, (void), ())
FUNCTION(int, X509_set_issuer_name, (X509 *x, const X509_NAME *name), (x, name))
FUNCTION(int, X509_set_pubkey, (X509 *x, EVP_PKEY *pkey), (x, pkey))
FUNCTION(int, X509_set_version, (X509 *x, long version), (x, version))
FUNCTION(int, X509_sign, (X509 *x, EVP_PKEY *pkey, const EVP_MD *md), (x, pkey, md))
/* clang-format on */

/* Only for the type "EC", which the name of a curve follows. */
G_GNUC_INTERNAL EVP_PKEY *EVP_PKEY_Q_keygen(OSSL_LIB_CTX *libctx, const char *propq, const char *type, ...)
{
    va_list rest;

    g_assert(g_str_equal(type, "EC"));
    va_start(rest, type);
    const char *curve = va_arg(rest, const char *);
    va_end(rest);
    return ((__typeof__(EVP_PKEY_Q_keygen) *)find(__func__))(libctx, propq, type, curve);
}
