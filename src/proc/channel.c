#include "proc/channel.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

struct Channel {
    struct bufferevent *stream;
    const ChannelHandlers *handlers;
    void *owner;
};

/* The texts follow, each with its NUL. */
typedef struct {
    Note note;
    size_t text_size;
} Header;

static bool deliver_next(Channel *channel, struct evbuffer *in)
{
    Header header;

    if (evbuffer_copyout(in, &header, sizeof header) != sizeof header)
        return false;
    size_t size = sizeof header + header.text_size;
    char *record = (char *)evbuffer_pullup(in, size);
    if (!record)
        return false;

    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (char *text = record + sizeof header; text < record + size; text += strlen(text) + 1)
        g_ptr_array_add(texts, text);
    g_ptr_array_add(texts, NULL);
    channel->handlers->received(channel->owner, &header.note, (char **)texts->pdata);
    evbuffer_drain(in, size);
    return true;
}

static void on_readable(struct bufferevent *stream, void *channel)
{
    while (deliver_next(channel, bufferevent_get_input(stream)))
        continue;
}

/* A failed write is no end yet: the peer's last notes may still be unread. */
static void on_broken(struct bufferevent *stream G_GNUC_UNUSED, short what, void *data)
{
    Channel *channel = data;

    if (what & BEV_EVENT_READING)
        channel->handlers->closed(channel->owner);
}

Channel *channel_new(struct event_base *loop, int fd, const ChannelHandlers *handlers, void *owner)
{
    Channel *channel = g_new(Channel, 1);

    *channel = (Channel){bufferevent_socket_new(loop, fd, BEV_OPT_CLOSE_ON_FREE), handlers, owner};
    bufferevent_setcb(channel->stream, on_readable, NULL, on_broken, channel);
    bufferevent_enable(channel->stream, EV_READ);
    return channel;
}

void channel_free(Channel *channel)
{
    bufferevent_free(channel->stream);
    g_free(channel);
}

void channel_send(Channel *channel, const Note *note, const char *const *texts)
{
    g_autoptr(GString) block = g_string_new(NULL);

    for (const char *const *text = texts; text && *text; text++)
        g_string_append_len(block, *text, strlen(*text) + 1);
    bufferevent_write(channel->stream, &(Header){*note, block->len}, sizeof(Header));
    bufferevent_write(channel->stream, block->str, block->len);
}
