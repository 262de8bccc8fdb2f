#include "wire/link.h"
#include "wire/frame.h"

#include <event2/bufferevent.h>
#include <fcntl.h>

struct Link {
    struct bufferevent *stream; /* NULL once the owner has freed the link */
    const LinkHandlers *handlers;
    void *owner;
};

static void report_closed(Link *link, const char *fault)
{
    bufferevent_disable(link->stream, EV_READ);
    link->handlers->closed(link->owner, fault);
}

static void on_readable(struct bufferevent *stream, void *data)
{
    Link *link = g_rc_box_acquire(data); /* a handler may free it */
    g_autoptr(GError) error = NULL;

    for (Message *message; link->stream && (message = frame_read(bufferevent_get_input(stream), &error));) {
        link->handlers->received(link->owner, message);
        message_free(message);
    }
    if (error)
        report_closed(link, error->message);
    g_rc_box_release(link);
}

static void on_written(struct bufferevent *stream G_GNUC_UNUSED, void *data)
{
    Link *link = data;

    if (link->handlers->drained)
        link->handlers->drained(link->owner);
}

static void on_broken(struct bufferevent *stream G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *link)
{
    report_closed(link, NULL);
}

Link *link_new(struct event_base *loop, int fd, const LinkHandlers *handlers, void *owner)
{
    Link *link = g_rc_box_new(Link);

    evutil_make_socket_nonblocking(fd);
    *link = (Link){bufferevent_socket_new(loop, fd, BEV_OPT_CLOSE_ON_FREE), handlers, owner};
    bufferevent_setcb(link->stream, on_readable, on_written, on_broken, link);
    bufferevent_enable(link->stream, EV_READ);
    return link;
}

void link_hand_over(Link *link, const LinkHandlers *handlers, void *owner)
{
    link->handlers = handlers;
    link->owner = owner;
}

void link_free(Link *link)
{
    bufferevent_free(g_steal_pointer(&link->stream));
    g_rc_box_release(link);
}

int link_detach(Link *link)
{
    int fd = fcntl(bufferevent_getfd(link->stream), F_DUPFD_CLOEXEC, 0);

    link_free(link);
    return fd;
}

void link_send(Link *link, const Message *message)
{
    frame_write(bufferevent_get_output(link->stream), message);
}

void link_send_frames(Link *link, struct evbuffer *frames)
{
    bufferevent_write_buffer(link->stream, frames);
}

void link_send_last(Link *link, const Message *message)
{
    struct evbuffer *unwritten = bufferevent_get_output(link->stream);

    frame_write(unwritten, message);
    evbuffer_unfreeze(unwritten, true); /* a bufferevent lets only itself drain its output */
    evbuffer_write(unwritten, bufferevent_getfd(link->stream));
}
