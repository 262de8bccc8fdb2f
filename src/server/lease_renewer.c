#include "server/lease_renewer.h"
#include "base/clock.h"
#include "wire/frame.h"

static const gint64 LOOK_INTERVAL = G_TIME_SPAN_SECOND / 4;

struct LeaseRenewer {
    GThread *thread;
    GMutex lock; /* for the rest, and for the holders */
    GCond stirred;
    GQueue holders;
    bool is_stopping;
};

/* The beat was sent before it was heard, so the worker's clock has come at least this far. */
static void renew(LeaseHolder *holder)
{
    struct evbuffer *frame = evbuffer_new();

    holder->vouched = clock_boot();
    frame_write_real(frame, MSG_RENEW, "Beat", holder->beat + (holder->vouched - holder->heard));
    link_send_now(holder->link, frame);
    evbuffer_free(frame);
}

static void renew_if_neglected(void *item, void *data G_GNUC_UNUSED)
{
    LeaseHolder *holder = item;

    if (clock_boot() > holder->heard + BEAT_INTERVAL && link_has_unread(holder->link))
        renew(holder);
}

static void *stand_by(void *data)
{
    LeaseRenewer *renewer = data;

    g_mutex_lock(&renewer->lock);
    while (!renewer->is_stopping) {
        g_queue_foreach(&renewer->holders, renew_if_neglected, NULL);
        g_cond_wait_until(&renewer->stirred, &renewer->lock, g_get_monotonic_time() + LOOK_INTERVAL);
    }
    g_mutex_unlock(&renewer->lock);
    return NULL;
}

LeaseRenewer *lease_renewer_new(void)
{
    LeaseRenewer *renewer = g_new0(LeaseRenewer, 1);

    g_mutex_init(&renewer->lock);
    g_cond_init(&renewer->stirred);
    renewer->thread = g_thread_new("lease-renewer", stand_by, renewer);
    return renewer;
}

void lease_renewer_free(LeaseRenewer *renewer)
{
    g_mutex_lock(&renewer->lock);
    renewer->is_stopping = true;
    g_cond_signal(&renewer->stirred);
    g_mutex_unlock(&renewer->lock);
    g_thread_join(renewer->thread);
    g_cond_clear(&renewer->stirred);
    g_mutex_clear(&renewer->lock);
    g_free(renewer);
}

void lease_renewer_hear(LeaseRenewer *renewer, LeaseHolder *holder, Peer *peer, double beat)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&renewer->lock);

    if (!holder->link) {
        holder->link = peer_link(peer);
        holder->place.data = holder;
        g_queue_push_tail_link(&renewer->holders, &holder->place);
    }
    holder->beat = beat;
    holder->heard = clock_boot();
    if (peer_awaits_commit(peer))
        renew(holder);
    else
        link_send_now(holder->link, NULL); /* this turn may yet be a long one */
}

double lease_renewer_vouched(LeaseRenewer *renewer, const LeaseHolder *holder)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&renewer->lock);

    return holder->vouched;
}

void lease_renewer_dismiss(LeaseRenewer *renewer, LeaseHolder *holder)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&renewer->lock);

    if (g_steal_pointer(&holder->link))
        g_queue_unlink(&renewer->holders, &holder->place);
}
