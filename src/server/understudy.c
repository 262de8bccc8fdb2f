#include "server/understudy.h"
#include "base/clock.h"
#include "wire/frame.h"

static const gint64 LOOK_INTERVAL = G_TIME_SPAN_SECOND / 4;

struct Understudy {
    GThread *thread;
    GMutex lock; /* for the rest, and for the wards */
    GCond stirred;
    GQueue wards;
    bool is_stopping;
};

/* The beat was sent before it was heard, so the worker's clock has come at least this far. */
static void renew(Ward *ward)
{
    struct evbuffer *frame = evbuffer_new();

    ward->vouched = clock_boot();
    frame_write_real(frame, MSG_RENEW, "Beat", ward->beat + (ward->vouched - ward->heard));
    link_send_now(ward->link, frame);
    evbuffer_free(frame);
}

static void renew_if_neglected(void *item, void *data G_GNUC_UNUSED)
{
    Ward *ward = item;

    if (clock_boot() > ward->heard + BEAT_INTERVAL && link_has_unread(ward->link))
        renew(ward);
}

static void *stand_by(void *data)
{
    Understudy *understudy = data;

    g_mutex_lock(&understudy->lock);
    while (!understudy->is_stopping) {
        g_queue_foreach(&understudy->wards, renew_if_neglected, NULL);
        g_cond_wait_until(&understudy->stirred, &understudy->lock, g_get_monotonic_time() + LOOK_INTERVAL);
    }
    g_mutex_unlock(&understudy->lock);
    return NULL;
}

Understudy *understudy_new(void)
{
    Understudy *understudy = g_new0(Understudy, 1);

    g_mutex_init(&understudy->lock);
    g_cond_init(&understudy->stirred);
    understudy->thread = g_thread_new("understudy", stand_by, understudy);
    return understudy;
}

void understudy_free(Understudy *understudy)
{
    g_mutex_lock(&understudy->lock);
    understudy->is_stopping = true;
    g_cond_signal(&understudy->stirred);
    g_mutex_unlock(&understudy->lock);
    g_thread_join(understudy->thread);
    g_cond_clear(&understudy->stirred);
    g_mutex_clear(&understudy->lock);
    g_free(understudy);
}

void understudy_hear(Understudy *understudy, Ward *ward, Peer *peer, double beat)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&understudy->lock);

    if (!ward->link) {
        ward->link = peer_link(peer);
        ward->place.data = ward;
        g_queue_push_tail_link(&understudy->wards, &ward->place);
    }
    ward->beat = beat;
    ward->heard = clock_boot();
    if (peer_awaits_commit(peer))
        renew(ward);
    else
        link_send_now(ward->link, NULL); /* this turn may yet be a long one */
}

double understudy_vouched(Understudy *understudy, const Ward *ward)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&understudy->lock);

    return ward->vouched;
}

void understudy_dismiss(Understudy *understudy, Ward *ward)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&understudy->lock);

    if (g_steal_pointer(&ward->link))
        g_queue_unlink(&understudy->wards, &ward->place);
}
