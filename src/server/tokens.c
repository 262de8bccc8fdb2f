#include "server/tokens.h"
#include "base/clock.h"
#include "base/home.h"
#include "store/load.h"
#include "wire/message.h"
#include "wire/token.h"

#include <math.h>
#include <unistd.h>

enum { ID_DIGITS = 12, REMEMBERED_FOR = 30 * 86400, LONGEST_WAIT = 60 /* the clock can step */ };

/* A token's record has the fields that are listed, but for State, and also Digest, and Revoked: when. Its id is the
 * start of the digest. */
struct Tokens {
    Journal *journal;
    const Rulebook *rulebook;
    GHashTable *records; /* id -> Ad; owns both */
    Address listening;
    TlsContext *identity;
    struct event *timer;
    double last_look; /* tokens that ended before it have been announced */
    void (*ended)(const char *id, void *data);
    void *data;
};

static double end_of(const Ad *record)
{
    return ad_get_real(record, FIELD(Revoked), ad_get_real(record, FIELD(Expires), INFINITY));
}

static const char *state_of(const Ad *record)
{
    if (ad_lookup(record, FIELD(Revoked)))
        return "revoked";
    return end_of(record) <= clock_wall() ? "expired" : "valid";
}

static void announce_end(const Tokens *tokens, const char *id)
{
    if (tokens->ended)
        tokens->ended(id, tokens->data);
}

static void look_over(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Tokens *tokens = data;
    double now = clock_wall();
    double next = INFINITY;
    GHashTableIter each;

    g_hash_table_iter_init(&each, tokens->records);
    for (void *id, *record; g_hash_table_iter_next(&each, &id, &record);) {
        double end = end_of(record);
        if (end > now) {
            next = fmin(next, end);
        } else if (end > tokens->last_look) {
            announce_end(tokens, id);
        } else if (end + REMEMBERED_FOR < now) {
            batch_drop_record(journal_batch(tokens->journal), RECORD_TOKEN, id);
            g_hash_table_iter_remove(&each);
        }
    }
    tokens->last_look = now;
    timer_set(tokens->timer, fmin(next - now, LONGEST_WAIT));
}

Tokens *tokens_new(struct event_base *loop, Journal *journal, const Rulebook *rulebook)
{
    Tokens *tokens = g_new(Tokens, 1);

    *tokens =
        (Tokens){journal, rulebook, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ad_unref),
                 .timer = evtimer_new(loop, look_over, tokens)};
    return tokens;
}

void tokens_free(Tokens *tokens)
{
    event_free(tokens->timer);
    g_clear_pointer(&tokens->identity, tls_context_free);
    address_clear(&tokens->listening);
    g_hash_table_unref(tokens->records);
    g_free(tokens);
}

static void keep_record(const Ad *record, void *data)
{
    Tokens *tokens = data;

    g_hash_table_insert(tokens->records, g_strdup(ad_get_string(record, FIELD(Id), "")), ad_ref(record));
    event_active(tokens->timer, EV_TIMEOUT, 0);
}

bool tokens_load(Tokens *tokens, Store *store, GError **error)
{
    const Address *listen = &tokens->rulebook->addresses.listen;
    g_autofree char *path = home_file("server.pem");

    tokens->listening = (Address){g_strdup(listen->host), listen->port};
    if (listen->host && !(tokens->identity = tls_server_context(path, error)))
        return false;
    return store_load_records(store, RECORD_TOKEN, keep_record, tokens, error);
}

bool tokens_can_issue(const Tokens *tokens, GError **error)
{
    return tokens->identity ||
           fail(error, "the server has no port for a token to lead to; set SERVER_LISTEN = host:port and restart it");
}

static Ad *new_record(const TokenOrder *order, const char *secret)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *id = g_strndup(digest, ID_DIGITS);
    Ad *record = ad_new(NULL);

    ad_set_string(record, FIELD(Id), id);
    ad_set_string(record, FIELD(Digest), digest);
    ad_set_string(record, FIELD(Role), order->user ? "user" : "worker");
    ad_set_real(record, FIELD(Created), clock_wall());
    if (order->user)
        ad_set_string(record, FIELD(User), order->user);
    if (order->note)
        ad_set_string(record, FIELD(Note), order->note);
    if (order->lifetime)
        ad_set_real(record, FIELD(Expires), clock_wall() + (double)order->lifetime);
    return record;
}

char *tokens_issue(Tokens *tokens, const TokenOrder *order, char **id, GError **error)
{
    if (!tokens_can_issue(tokens, error) || (order->user && !token_check_user(order->user, error)))
        return NULL;

    g_autofree char *secret = tls_new_secret();
    g_autofree char *fingerprint = tls_fingerprint(tokens->identity);
    g_autoptr(Ad) record = new_record(order, secret);
    Address server = addresses_advertised(&tokens->rulebook->addresses, &tokens->listening);

    *id = g_strdup(ad_get_string(record, FIELD(Id), ""));
    keep_record(record, tokens);
    batch_put_record(journal_batch(tokens->journal), RECORD_TOKEN, *id, record);
    return token_format(&(Token){(char *)order->user, server, fingerprint, secret, !order->user && geteuid() == 0});
}

bool tokens_revoke(Tokens *tokens, const char *id, GError **error)
{
    Ad *record = g_hash_table_lookup(tokens->records, id);

    if (!record)
        return fail(error, "there is no token \"%s\"; `kuntur token list` shows the ids", id);
    if (!ad_lookup(record, FIELD(Revoked))) {
        ad_set_real(record, FIELD(Revoked), clock_wall());
        batch_put_record(journal_batch(tokens->journal), RECORD_TOKEN, id, record);
        announce_end(tokens, id);
    }
    return true;
}

static int compare_ages(const void *a, const void *b)
{
    double difference = ad_get_real(a, FIELD(Created), 0) - ad_get_real(b, FIELD(Created), 0);

    return (difference > 0) - (difference < 0);
}

static Ad *describe(const Ad *record)
{
    const Name times[] = {FIELD(Created), FIELD(Expires), FIELD(Revoked)};
    Ad *ad = ad_flatten(record);

    ad_remove(ad, FIELD(Digest));
    ad_set_string(ad, FIELD(State), state_of(record));
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        if (ad_lookup(record, times[i]))
            ad_set_int(ad, times[i], ad_get_int(record, times[i], 0));
    }
    return ad;
}

void tokens_describe(const Tokens *tokens, GPtrArray *ads)
{
    g_autoptr(GList) records = g_list_sort(g_hash_table_get_values(tokens->records), compare_ages);

    for (const GList *link = records; link; link = link->next)
        g_ptr_array_add(ads, describe(link->data));
}

const Address *tokens_port(const Tokens *tokens)
{
    return &tokens->listening;
}

TlsContext *tokens_identity(const Tokens *tokens)
{
    return tokens->identity;
}

/* Timing the comparison can give away at most a digest, which opens nothing. */
bool tokens_check(const Tokens *tokens, const char *secret, const char **id, const char **user, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    g_autofree char *key = g_strndup(digest, ID_DIGITS);
    const Ad *record = g_hash_table_lookup(tokens->records, key);

    if (!record || !g_str_equal(digest, ad_get_string(record, FIELD(Digest), "")))
        return fail(error, "the token is wrong: the server knows no such token; copy it again, or ask for a new one");
    if (!g_str_equal(state_of(record), "valid"))
        return fail(error, "the token %s %s; ask the pool's administrator for a new one", key,
                    ad_lookup(record, FIELD(Revoked)) ? "has been revoked" : "has expired");
    *id = ad_get_string(record, FIELD(Id), "");
    *user = ad_get_string(record, FIELD(User), NULL);
    return true;
}

void tokens_watch(Tokens *tokens, void (*ended)(const char *id, void *data), void *data)
{
    tokens->ended = ended;
    tokens->data = data;
}
