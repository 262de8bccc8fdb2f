#include "server/peer.h"
#include "wire/frame.h"

struct Peer {
    Link *link; /* NULL once freed; the rest stays until the last held message is dropped */
    Journal *journal;
};

Peer *peer_new(struct event_base *loop, Journal *journal, int fd)
{
    Peer *peer = g_rc_box_new(Peer);

    *peer = (Peer){link_new(loop, fd, NULL, NULL), journal};
    return peer;
}

void peer_own(Peer *peer, const LinkHandlers *handlers, void *owner)
{
    link_hand_over(peer->link, handlers, owner);
}

void peer_free(Peer *peer)
{
    g_clear_pointer(&peer->link, link_free);
    g_rc_box_release(peer);
}

static void release(void *frames, void *data)
{
    Peer *peer = data;

    if (peer->link)
        link_send_frames(peer->link, frames);
    evbuffer_free(frames);
    g_rc_box_release(peer);
}

void peer_send(Peer *peer, const Message *message)
{
    struct evbuffer *frames = evbuffer_new();

    frame_write(frames, message);
    journal_after(peer->journal, (Effect){release, frames, g_rc_box_acquire(peer)});
}

void peer_refuse(Peer *peer, const char *sentence)
{
    g_autoptr(Message) refusal = message_failed(sentence);

    link_send_last(peer->link, refusal);
    peer_free(peer);
}
