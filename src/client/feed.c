#include "client/feed.h"
#include "base/clock.h"
#include "base/fd.h"
#include "wire/dial.h"
#include "wire/frame.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>

enum { READ_SIZE = 1 << 16 };

/* Seconds between calls to a server that is away, or has no room. */
static const double FIRST_WAIT = 0.02, LONGEST_WAIT = 2;

struct Feed {
    Message *request;
    GArray *expected; /* the ids, if they alone select; else NULL */
    Roster roster;
    Fd socket;
    struct evbuffer *in;
    bool is_counting;
    bool is_current;
    double wait, next_call;
    GError *trouble;
};

static gboolean note_unfinished(void *id G_GNUC_UNUSED, void *item, void *ids)
{
    const FollowedCluster *cluster = item;

    if (count_under_way(cluster->counts))
        g_array_append_vals(ids, &(JobId){cluster->id, WHOLE_CLUSTER}, 1);
    return FALSE;
}

/* A failure shows at the next read. */
static void ask(Feed *feed)
{
    g_autoptr(GArray) unfinished = g_array_new(FALSE, FALSE, sizeof(JobId));
    struct evbuffer *out = evbuffer_new();

    g_tree_foreach(feed->roster.clusters, note_unfinished, unfinished);
    g_autofree char *ids = job_ids_format(unfinished);
    ad_set_string(feed->request->head, FIELD(Cluster), ids);
    frame_write(out, feed->request);
    for (ssize_t sent = 0; sent >= 0 && evbuffer_get_length(out); evbuffer_drain(out, MAX(sent, 0)))
        sent = TEMP_FAILURE_RETRY(send(feed->socket, evbuffer_pullup(out, -1), evbuffer_get_length(out), MSG_NOSIGNAL));
    evbuffer_free(out);
    roster_begin_count(&feed->roster);
    feed->is_counting = true;
}

static void hang_up(Feed *feed)
{
    fd_close(&feed->socket);
    evbuffer_drain(feed->in, evbuffer_get_length(feed->in));
    feed->is_current = false;
    feed->next_call = clock_boot() + g_random_double_range(feed->wait / 2, feed->wait);
    feed->wait = MIN(feed->wait * 2, LONGEST_WAIT);
}

/* Fails if the server is there and no longer takes the token. */
static bool call_back(Feed *feed, GError **error)
{
    g_clear_error(&feed->trouble);
    feed->socket = dial_pool(&feed->trouble);
    if (feed->socket >= 0) {
        ask(feed);
        return true;
    }
    hang_up(feed);
    return !dial_token_file() || !g_error_matches(feed->trouble, KUNTUR_ERROR, KUNTUR_ERROR_INPUT) ||
           fail(error, "%s", feed->trouble->message);
}

Feed *feed_open(const Selection *selection, PhaseHandler *handler, void *data, GError **error)
{
    int socket = dial_pool(error);

    if (socket < 0)
        return NULL;

    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){message_new(MSG_FOLLOW), .roster = roster_new(handler, data), .socket = socket, .in = evbuffer_new(),
                   .wait = FIRST_WAIT};
    if (selection->ids && selection->ids->len) {
        g_autofree char *ids = job_ids_format(selection->ids);
        ad_set_string(feed->request->head, FIELD(Jobs), ids);
        feed->expected = selection->constraint ? NULL : job_ids_parse(ids, NULL);
    }
    if (selection->constraint)
        ad_set(feed->request->head, FIELD(Constraint), expr_ref(selection->constraint));
    ask(feed);
    return feed;
}

void feed_free(Feed *feed)
{
    fd_close(&feed->socket);
    evbuffer_free(feed->in);
    roster_clear(&feed->roster);
    g_clear_pointer(&feed->expected, g_array_unref);
    g_clear_error(&feed->trouble);
    message_free(feed->request);
    g_free(feed);
}

int feed_fd(const Feed *feed)
{
    return feed->socket;
}

int feed_timeout(const Feed *feed)
{
    return feed->socket >= 0 ? -1 : (int)ceil(fmax(feed->next_call - clock_boot(), 0) * 1000);
}

static void catch_up(Feed *feed)
{
    if (feed->is_counting)
        roster_end_count(&feed->roster, feed->expected);
    feed->is_counting = false;
    feed->is_current = true;
    feed->wait = FIRST_WAIT;
}

static bool heed(Feed *feed, const Message *message, GError **error)
{
    if (message->type == MSG_CAUGHT_UP) {
        catch_up(feed);
    } else if (message->type == MSG_ROWS) {
        feed->is_current = false;
        for (guint i = 0; i < message->ads->len; i++) {
            ad_set_parent(message->ads->pdata[i], message->head);
            roster_note(&feed->roster, message->ads->pdata[i]);
        }
    } else if (ad_get_bool(message->head, FIELD(Resume), false)) {
        hang_up(feed);
    } else {
        return fail(error, "%s", ad_get_string(message->head, FIELD(Message), "the server answered out of turn"));
    }
    return true;
}

static bool heed_all(Feed *feed, GError **error)
{
    GError *fault = NULL;

    for (Message *message; !fault && (message = frame_read(feed->in, &fault)); message_free(message))
        heed(feed, message, &fault);
    if (!fault)
        return true;
    g_propagate_error(error, fault);
    return false;
}

bool feed_read(Feed *feed, GError **error)
{
    char bytes[READ_SIZE];

    if (feed->socket < 0)
        return clock_boot() < feed->next_call || call_back(feed, error);

    ssize_t length = TEMP_FAILURE_RETRY(recv(feed->socket, bytes, sizeof bytes, MSG_DONTWAIT));
    if (length > 0)
        evbuffer_add(feed->in, bytes, length);
    else if (length == 0 || errno != EAGAIN)
        hang_up(feed);
    return heed_all(feed, error);
}

bool feed_is_current(const Feed *feed)
{
    return feed->is_current;
}

const Roster *feed_roster(const Feed *feed)
{
    return &feed->roster;
}

const char *feed_trouble(const Feed *feed)
{
    return feed->trouble ? feed->trouble->message : NULL;
}
