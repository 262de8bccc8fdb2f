#include "server/peer.h"
#include "wire/frame.h"

struct Peer {
    Link *link; /* NULL once freed; the rest stays until the last held message is dropped */
    Journal *journal;
    guint held; /* messages that wait for a commit */
    char *token;
};

Peer *peer_new(struct event_base *loop, Journal *journal, int fd)
{
    Peer *peer = g_rc_box_new(Peer);

    *peer = (Peer){link_new(loop, fd, NULL, NULL), journal, 0, NULL};
    return peer;
}

void peer_set_token(Peer *peer, const char *id)
{
    peer->token = g_strdup(id);
}

const char *peer_token(const Peer *peer)
{
    return peer->token;
}

void peer_own(Peer *peer, const LinkHandlers *handlers, void *owner)
{
    link_hand_over(peer->link, handlers, owner);
}

void peer_free(Peer *peer)
{
    g_clear_pointer(&peer->link, link_free);
    g_clear_pointer(&peer->token, g_free);
    g_rc_box_release(peer);
}

int peer_detach(Peer *peer)
{
    int fd = link_detach(g_steal_pointer(&peer->link));

    peer_free(peer);
    return fd;
}

Link *peer_link(const Peer *peer)
{
    return peer->link;
}

bool peer_awaits_commit(const Peer *peer)
{
    return peer->held > 0;
}

static void release(void *frames, void *data)
{
    Peer *peer = data;

    peer->held--;
    if (peer->link)
        link_send_frames(peer->link, frames);
    evbuffer_free(frames);
    g_rc_box_release(peer);
}

void peer_send(Peer *peer, const Message *message)
{
    struct evbuffer *frames = evbuffer_new();

    frame_write(frames, message);
    peer->held++;
    journal_after(peer->journal, (Effect){release, frames, g_rc_box_acquire(peer)});
}

void peer_send_in_turn(Peer *peer, const Message *message)
{
    if (peer->held)
        peer_send(peer, message);
    else
        link_send(peer->link, message);
}

void peer_refuse(Peer *peer, const char *sentence)
{
    g_autoptr(Message) refusal = message_failed(sentence);

    peer_refuse_with(peer, refusal);
}

void peer_refuse_with(Peer *peer, const Message *failed)
{
    link_send_last(peer->link, failed);
    peer_free(peer);
}
