#include "wire/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlsContext, SSL_CTX_free)

const char *tls_failure(void)
{
    unsigned long code = ERR_get_error();
    const char *reason = ERR_SYSTEM_ERROR(code) ? g_strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);

    ERR_clear_error();
    return reason ? reason : "the connection ended";
}

static char *in_hexadecimal(const unsigned char *bytes, size_t length)
{
    GString *digits = g_string_new(NULL);

    for (size_t i = 0; i < length; i++)
        g_string_append_printf(digits, "%02x", bytes[i]);
    return g_string_free(digits, FALSE);
}

/* Tunnels' threads may still be at work when the program exits, so OpenSSL must not clean up then. */
static void initialise(void)
{
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
}

char *tls_new_secret(void)
{
    unsigned char bytes[32];

    initialise();
    if (RAND_priv_bytes(bytes, sizeof bytes) != 1)
        g_error("cannot get random numbers: %s", tls_failure());
    return in_hexadecimal(bytes, sizeof bytes);
}

static char *fingerprint_of(const X509 *certificate)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;

    X509_digest(certificate, EVP_sha256(), digest, &length);
    return in_hexadecimal(digest, length);
}

char *tls_fingerprint(const TlsContext *context)
{
    return fingerprint_of(SSL_CTX_get0_certificate(context));
}

static TlsContext *new_context(GError **error)
{
    initialise();
    g_autoptr(TlsContext) context = SSL_CTX_new(TLS_method());

    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION)) {
        fail(error, "OpenSSL cannot provide TLS 1.3: %s", tls_failure());
        return NULL;
    }
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, true);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_NO_AUTO_CHAIN);
    return g_steal_pointer(&context);
}

void tls_context_free(TlsContext *context)
{
    SSL_CTX_free(context);
}

/* Callers look at nothing in it but the fingerprint, so it never expires, in the words of RFC 5280. */
static bool certify(X509 *certificate, EVP_PKEY *key)
{
    X509_NAME *name = X509_get_subject_name(certificate);

    return X509_set_version(certificate, X509_VERSION_3) && ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
           X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"Kuntur", -1, -1, 0) &&
           X509_set_issuer_name(certificate, name) && X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
           ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z") &&
           X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256());
}

static bool make_identity(const char *path, GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    g_autoptr(X509) certificate = X509_new();
    g_autoptr(BIO) text = BIO_new(BIO_s_mem());
    char *bytes;

    if (!key || !certify(certificate, key) || !PEM_write_bio_X509(text, certificate) ||
        !PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL))
        return fail(error, "cannot make a key and a certificate: %s", tls_failure());
    long length = BIO_get_mem_data(text, &bytes);
    return g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

TlsContext *tls_server_context(const char *path, GError **error)
{
    g_autoptr(TlsContext) context = new_context(error);

    if (!context || (!g_file_test(path, G_FILE_TEST_EXISTS) && !make_identity(path, error)))
        return NULL;
    if (SSL_CTX_use_certificate_file(context, path, SSL_FILETYPE_PEM) == 1 &&
        SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1)
        return g_steal_pointer(&context);
    fail(error, "cannot use the key and certificate in %s (%s); restore the file, or delete it and issue new tokens",
         path, tls_failure());
    return NULL;
}

static int check_fingerprint(X509_STORE_CTX *chain, void *expected)
{
    g_autofree char *found = fingerprint_of(X509_STORE_CTX_get0_cert(chain));
    bool matches = g_str_equal(found, expected);

    X509_STORE_CTX_set_error(chain, matches ? X509_V_OK : X509_V_ERR_CERT_REJECTED);
    return matches;
}

TlsContext *tls_caller_context(const char *fingerprint, GError **error)
{
    TlsContext *context = new_context(error);

    if (context) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
        SSL_CTX_set_cert_verify_callback(context, check_fingerprint, (char *)fingerprint);
    }
    return context;
}
