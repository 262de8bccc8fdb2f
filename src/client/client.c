#include "client/client.h"
#include "base/fd.h"
#include "classad/inspect.h"
#include "job/attr.h"
#include "sandbox/conduit.h"
#include "wire/dial.h"
#include "wire/frame.h"

#include <errno.h>
#include <sys/socket.h>

enum { JOBS_PER_MESSAGE = 512, BYTES_PER_MESSAGE = 1 << 20, READ_SIZE = 1 << 16 };

/* Microseconds between calls to a server that has no room for this user. */
enum { FIRST_WAIT = 10000, LONGEST_WAIT = 1000000 };

struct Client {
    Fd socket;
    struct evbuffer *in;
    Message *unsent_jobs;
    size_t unsent_bytes; /* roughly */
    struct evbuffer *last_sent;
    int wait;
};

Client *client_connect(GError **error)
{
    int socket = dial_pool(error);

    if (socket < 0)
        return NULL;
    Client *client = g_new(Client, 1);
    *client = (Client){socket, evbuffer_new(), message_new(MSG_ADD_JOBS), 0, evbuffer_new(), FIRST_WAIT};
    return client;
}

void client_free(Client *client)
{
    fd_close(&client->socket);
    evbuffer_free(client->in);
    evbuffer_free(client->last_sent);
    message_free(client->unsent_jobs);
    g_free(client);
}

static Message *read_message(Client *client, GError **error)
{
    g_autoptr(GError) fault = NULL;
    Message *message;
    char bytes[READ_SIZE];

    while (!(message = frame_read(client->in, &fault)) && !fault) {
        ssize_t length = TEMP_FAILURE_RETRY(recv(client->socket, bytes, sizeof bytes, 0));
        if (length > 0)
            evbuffer_add(client->in, bytes, length);
        else
            fail(&fault,
                 "the server went away before it answered%s; when it is back, `kuntur q` shows what took effect",
                 dial_token_file() ? ", or the token has just expired or been revoked" : "");
    }
    if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    return message;
}

/* On failure errno says why. */
static bool send_last(Client *client)
{
    const unsigned char *bytes = evbuffer_pullup(client->last_sent, -1);
    size_t length = evbuffer_get_length(client->last_sent);

    for (ssize_t sent = 0; length; bytes += sent, length -= sent) {
        if ((sent = TEMP_FAILURE_RETRY(send(client->socket, bytes, length, MSG_NOSIGNAL))) < 0)
            return false;
    }
    return true;
}

/* Follows a FAILED, or any message where none was due. Returns true if the server has only put the request off, and it
 * has been sent again; the next read then shows what became of that. */
static bool call_again(Client *client, const Message *refusal, GError **error)
{
    if (!ad_get_bool(refusal->head, FIELD(Resume), false))
        return fail(error, "%s", ad_get_string(refusal->head, FIELD(Message), "the server answered out of turn"));
    fd_close(&client->socket);
    g_usleep(g_random_int_range(client->wait / 2, client->wait));
    client->wait = MIN(client->wait * 2, LONGEST_WAIT);
    if ((client->socket = dial_pool(error)) < 0)
        return false;
    send_last(client);
    return true;
}

static bool heed_refusal(Client *client, GError **error)
{
    g_autoptr(Message) refusal = read_message(client, error);

    return refusal && call_again(client, refusal, error);
}

static Message *receive(Client *client, GError **error)
{
    for (;;) {
        g_autoptr(Message) message = read_message(client, error);
        if (!message || message->type != MSG_FAILED) {
            client->wait = FIRST_WAIT;
            return g_steal_pointer(&message);
        }
        if (!call_again(client, message, error))
            return NULL;
    }
}

static bool transmit(Client *client, const Message *message, GError **error)
{
    evbuffer_drain(client->last_sent, evbuffer_get_length(client->last_sent));
    frame_write(client->last_sent, message);
    if (send_last(client))
        return true;
    if (errno != EPIPE && errno != ECONNRESET)
        return fail_errno(error, "cannot write to the server");
    return heed_refusal(client, error); /* a server that hangs up says why first */
}

Message *client_call(Client *client, const Message *request, GError **error)
{
    return transmit(client, request, error) ? receive(client, error) : NULL;
}

int client_open_transfer(const Message *request, GError **error)
{
    g_autoptr(Client) client = client_connect(error);

    if (!client || !transmit(client, request, error))
        return -1;
    while (!conduit_is_accepted(client->socket)) {
        if (!heed_refusal(client, error))
            return -1;
    }
    return g_steal_fd(&client->socket);
}

bool client_ask_cluster(Client *client, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_NEW_CLUSTER);

    return transmit(client, request, error);
}

bool client_await_cluster(Client *client, int *cluster, GError **error)
{
    g_autoptr(Message) done = receive(client, error);

    if (done)
        *cluster = (int)ad_get_int(done->head, FIELD(Cluster), 0);
    return done != NULL;
}

bool client_begin_cluster(Client *client, int *cluster, GError **error)
{
    return client_ask_cluster(client, error) && client_await_cluster(client, cluster, error);
}

static bool flush_jobs(Client *client, GError **error)
{
    bool sent = transmit(client, client->unsent_jobs, error);

    g_ptr_array_set_size(client->unsent_jobs->ads, 0);
    client->unsent_bytes = 0;
    return sent;
}

bool client_add_job(Client *client, const Ad *job, GError **error)
{
    ExprSize size = ad_measure(job);

    message_add(client->unsent_jobs, job);
    client->unsent_bytes += size.bytes + size.parts;
    return (client->unsent_jobs->ads->len < JOBS_PER_MESSAGE && client->unsent_bytes < BYTES_PER_MESSAGE) ||
           flush_jobs(client, error);
}

static GStrv warnings_in(const Message *done)
{
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();

    for (guint i = 0; i < done->ads->len; i++)
        g_strv_builder_add(warnings, ad_get_string(done->ads->pdata[i], FIELD(Message), ""));
    return g_strv_builder_end(warnings);
}

bool client_send_commit(Client *client, const Ad *cluster, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_COMMIT);

    message_add(request, cluster);
    return flush_jobs(client, error) && transmit(client, request, error);
}

bool client_await_commit(Client *client, GStrv *warnings, GError **error)
{
    g_autoptr(Message) done = receive(client, error);

    if (done)
        *warnings = warnings_in(done);
    return done != NULL;
}

bool client_commit(Client *client, const Ad *cluster, GStrv *warnings, GError **error)
{
    return client_send_commit(client, cluster, error) && client_await_commit(client, warnings, error);
}

GArray *ids_of_one(JobId id)
{
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof id), &id, 1);
}

GArray *references_to(const Name *names, size_t count)
{
    GArray *references = g_array_new(FALSE, FALSE, sizeof(Reference));

    for (size_t i = 0; i < count; i++)
        g_array_append_vals(references, &(Reference){.name = names[i]}, 1);
    return references;
}

static Message *request_for(MessageType type, const Selection *selection)
{
    Message *request = message_new(type);

    if (selection->ids && selection->ids->len) {
        g_autofree char *ids = job_ids_format(selection->ids);
        ad_set_string(request->head, FIELD(Jobs), ids);
    }
    if (selection->constraint)
        ad_set(request->head, FIELD(Constraint), expr_ref(selection->constraint));
    return request;
}

static void add_names(Ad *names, const GArray *references)
{
    for (guint i = 0; i < references->len; i++)
        ad_set_bool(names, g_array_index(references, Reference, i).name, true);
}

/* The server puts the constraint to the first job of a fold alone, so the others must agree in all that it reads. */
static bool prepare_to_fold(Ad *names, const Expr *constraint)
{
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_autoptr(Ad) read = ad_new(NULL);

    if (constraint && expr_references(constraint, references))
        return false;
    add_names(read, references);
    ad_update(names, read);
    return !ad_lookup(read, ATTR(ProcId));
}

static void ask_for_excerpt(Ad *request, const Query *query)
{
    g_autoptr(Ad) names = ad_new(NULL);

    add_names(names, query->attributes);
    ad_set_bool(request, FIELD(Folds),
                query->folds && !query->limit && prepare_to_fold(names, query->selection.constraint));
    ad_set(request, FIELD(Attributes), expr_new_value(&(Value){.type = VALUE_AD, .ad = names}));
}

int row_job_count(const Ad *row)
{
    return (int)ad_get_int(row, FIELD(KunturFolded), 1);
}

void row_keep(const Ad *ad, void *ads)
{
    g_ptr_array_add(ads, ad_ref(ad));
}

bool client_query(Client *client, const Query *query, RowHandler *handler, void *data, GError **error)
{
    static const MessageType types[] = {
        [TABLE_QUEUE] = MSG_LIST_QUEUE,         [TABLE_HISTORY] = MSG_LIST_HISTORY,
        [TABLE_SLOTS] = MSG_LIST_SLOTS,         [TABLE_SUBMITTERS] = MSG_LIST_SUBMITTERS,
        [TABLE_REASONS] = MSG_LIST_REASONS,     [TABLE_GLIDEINS] = MSG_LIST_GLIDEINS,
        [TABLE_STANDINGS] = MSG_LIST_STANDINGS,
    };
    g_autoptr(Message) request = request_for(types[query->table], &query->selection);

    ad_set_int(request->head, FIELD(Limit), query->limit);
    ad_set_bool(request->head, FIELD(Forwards), query->forwards);
    if (query->attributes)
        ask_for_excerpt(request->head, query);
    if (!transmit(client, request, error))
        return false;
    for (;;) {
        g_autoptr(Message) reply = receive(client, error);
        if (!reply || reply->type != MSG_ROWS)
            return reply != NULL;
        for (guint i = 0; i < reply->ads->len; i++) {
            ad_set_parent(reply->ads->pdata[i], reply->head);
            handler(reply->ads->pdata[i], data);
        }
    }
}

static void keep_first(const Ad *row, void *kept)
{
    if (!*(Ad **)kept)
        *(Ad **)kept = ad_ref(row);
}

bool client_query_first(Client *client, Table table, Selection selection, Ad **row, GError **error)
{
    *row = NULL;
    return client_query(client, &(Query){table, selection, .limit = 1}, keep_first, row, error);
}

static bool call_for_counts(Client *client, const Message *request, const Act *act, ActResult *result, GError **error)
{
    g_autoptr(Message) done = client_call(client, request, error);

    if (done)
        *result = (ActResult){ad_get_int(done->head, FIELD(Selected), 0), ad_get_int(done->head, FIELD(Changed), 0)};
    for (guint i = 0; done && act && act->denied && i < done->ads->len; i++)
        act->denied(done->ads->pdata[i], act->data);
    return done != NULL;
}

bool client_act(Client *client, const Act *act, ActResult *result, GError **error)
{
    g_autoptr(Message) request = request_for(MSG_ACT, &act->selection);

    ad_set_int(request->head, FIELD(Action), act->action);
    ad_set_int(request->head, FIELD(Subcode), act->subcode);
    if (act->reason)
        ad_set_string(request->head, FIELD(Message), act->reason);

    return call_for_counts(client, request, act, result, error);
}

bool client_edit(Client *client, const Selection *selection, const Ad *attributes, bool evaluate, ActResult *result,
                 GError **error)
{
    g_autoptr(Message) request = request_for(MSG_EDIT, selection);

    ad_set_bool(request->head, FIELD(Evaluate), evaluate);
    message_add(request, attributes);
    return call_for_counts(client, request, NULL, result, error);
}

bool client_change_submitter(Client *client, const char *submitter, SubmitterChange change, double value,
                             GError **error)
{
    g_autoptr(Message) request = message_new(MSG_SET_SUBMITTER);

    ad_set_string(request->head, FIELD(Submitter), submitter ? submitter : "");
    ad_set_int(request->head, FIELD(Change), change);
    ad_set_real(request->head, FIELD(Value), value);
    g_autoptr(Message) done = client_call(client, request, error);
    return done != NULL;
}

bool client_set_machine(Client *client, const char *machine, MachineMode mode, bool resume, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_SET_MACHINE);

    ad_set_string(request->head, FIELD(Machine), machine);
    ad_set_int(request->head, FIELD(Mode), mode);
    ad_set_bool(request->head, FIELD(Resume), resume);
    g_autoptr(Message) done = client_call(client, request, error);
    return done != NULL;
}

char *client_create_token(Client *client, const char *user, int64_t lifetime, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_CREATE_TOKEN);

    ad_set_int(request->head, FIELD(Expires), lifetime);
    if (user)
        ad_set_string(request->head, FIELD(User), user);
    g_autoptr(Message) done = client_call(client, request, error);
    return done ? g_strdup(ad_get_string(done->head, FIELD(Data), "")) : NULL;
}

GPtrArray *client_list_tokens(Client *client, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_LIST_TOKENS);
    g_autoptr(Message) done = client_call(client, request, error);

    return done ? g_ptr_array_ref(done->ads) : NULL;
}

bool client_revoke_token(Client *client, const char *id, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_REVOKE_TOKEN);

    ad_set_string(request->head, FIELD(Id), id);
    g_autoptr(Message) done = client_call(client, request, error);
    return done != NULL;
}

char *client_web_address(Client *client, bool renews, GError **error)
{
    g_autoptr(Message) request = message_new(renews ? MSG_RENEW_WEB_TOKEN : MSG_WEB_ADDRESS);
    g_autoptr(Message) done = client_call(client, request, error);

    return done ? g_strdup(ad_get_string(done->head, FIELD(Data), "")) : NULL;
}

GStrv client_reconfig(Client *client, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_RECONFIG);
    g_autoptr(Message) done = client_call(client, request, error);

    return done ? warnings_in(done) : NULL;
}

GStrv client_add_glidein(Client *client, const Ad *definition, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_ADD_GLIDEIN);

    ad_update(request->head, definition);
    g_autoptr(Message) done = client_call(client, request, error);
    return done ? warnings_in(done) : NULL;
}

bool client_remove_glidein(Client *client, const char *name, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_REMOVE_GLIDEIN);

    ad_set_string(request->head, FIELD(Id), name);
    g_autoptr(Message) done = client_call(client, request, error);
    return done != NULL;
}

GBytes *client_tail(Client *client, JobId job, int stream, int64_t *offset, int64_t limit, GError **error)
{
    g_autoptr(GArray) ids = ids_of_one(job);
    g_autoptr(Message) request = request_for(MSG_TAIL, &(Selection){.ids = ids});
    size_t length;

    ad_set_int(request->head, FIELD(File), stream);
    ad_set_int(request->head, FIELD(Offset), *offset);
    ad_set_int(request->head, FIELD(Limit), limit);

    g_autoptr(Message) done = client_call(client, request, error);
    if (!done)
        return NULL;
    guchar *bytes = g_base64_decode(ad_get_string(done->head, FIELD(Data), ""), &length);
    *offset = ad_get_int(done->head, FIELD(Offset), 0) + (int64_t)length;
    return g_bytes_new_take(bytes, length);
}
