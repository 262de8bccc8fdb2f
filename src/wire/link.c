#include "wire/link.h"
#include "base/fd.h"
#include "wire/frame.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { READ_SIZE = 32 << 10 };

struct Link {
    Fd socket; /* -1 once the owner has freed the link */
    const LinkHandlers *handlers;
    void *owner;
    struct event *readable, *writable;
    struct evbuffer *arrived;
    uint64_t bytes_read;

    GMutex lock; /* for the rest, which link_send_now reaches from other threads */
    struct evbuffer *unwritten;
    uint64_t bytes_written;
};

static bool must_wait(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static void report_closed(Link *link, const char *fault)
{
    event_del(link->readable);
    link->handlers->closed(link->owner, fault);
}

static void deliver_arrived(Link *link)
{
    g_autoptr(GError) error = NULL;

    g_rc_box_acquire(link); /* a handler may free it */
    for (Message *message; link->socket >= 0 && (message = frame_read(link->arrived, &error));) {
        link->handlers->received(link->owner, message);
        message_free(message);
    }
    if (error)
        report_closed(link, error->message);
    g_rc_box_release(link);
}

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    Link *link = data;
    char bytes[READ_SIZE];
    ssize_t count = read(fd, bytes, sizeof bytes);

    if (count > 0) {
        evbuffer_add(link->arrived, bytes, count);
        link->bytes_read += count;
        deliver_arrived(link);
    } else if (count == 0 || !must_wait()) {
        report_closed(link, NULL);
    }
}

/* Under the lock. False if the connection is broken. */
static bool write_some(Link *link)
{
    int count = evbuffer_get_length(link->unwritten) ? evbuffer_write(link->unwritten, link->socket) : 0;

    link->bytes_written += MAX(count, 0);
    return count >= 0 || must_wait();
}

static void on_writable(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Link *link = data;

    g_mutex_lock(&link->lock);
    bool is_sound = write_some(link);
    bool is_drained = evbuffer_get_length(link->unwritten) == 0;
    g_mutex_unlock(&link->lock);

    if (is_sound && !is_drained)
        return;
    event_del(link->writable);
    if (!is_sound)
        report_closed(link, NULL);
    else if (link->handlers->drained)
        link->handlers->drained(link->owner);
}

Link *link_new(struct event_base *loop, int fd, const LinkHandlers *handlers, void *owner)
{
    Link *link = g_rc_box_new(Link);

    evutil_make_socket_nonblocking(fd);
    *link = (Link){
        .socket = fd,
        .handlers = handlers,
        .owner = owner,
        .readable = event_new(loop, fd, EV_READ | EV_PERSIST, on_readable, link),
        .writable = event_new(loop, fd, EV_WRITE | EV_PERSIST, on_writable, link),
        .arrived = evbuffer_new(),
        .unwritten = evbuffer_new(),
    };
    g_mutex_init(&link->lock);
    event_add(link->readable, NULL);
    return link;
}

void link_hand_over(Link *link, const LinkHandlers *handlers, void *owner)
{
    link->handlers = handlers;
    link->owner = owner;
}

int link_detach(Link *link)
{
    int fd = g_steal_fd(&link->socket);

    event_free(link->readable);
    event_free(link->writable);
    evbuffer_free(link->arrived);
    evbuffer_free(link->unwritten);
    g_mutex_clear(&link->lock);
    g_rc_box_release(link);
    return fd;
}

void link_free(Link *link)
{
    Fd socket = link_detach(link);

    fd_close(&socket);
}

void link_send(Link *link, const Message *message)
{
    g_mutex_lock(&link->lock);
    frame_write(link->unwritten, message);
    g_mutex_unlock(&link->lock);
    event_add(link->writable, NULL);
}

void link_send_frames(Link *link, struct evbuffer *frames)
{
    g_mutex_lock(&link->lock);
    evbuffer_add_buffer(link->unwritten, frames);
    g_mutex_unlock(&link->lock);
    event_add(link->writable, NULL);
}

void link_send_now(Link *link, struct evbuffer *frames)
{
    g_mutex_lock(&link->lock);
    if (frames)
        evbuffer_add_buffer(link->unwritten, frames);
    write_some(link);
    g_mutex_unlock(&link->lock);
}

void link_send_last(Link *link, const Message *message)
{
    link_send(link, message);
    link_send_now(link, NULL);
}

bool link_has_unread(const Link *link)
{
    struct pollfd watched = {link->socket, POLLIN | POLLRDHUP, 0};

    return poll(&watched, 1, 0) > 0 && watched.revents == POLLIN;
}

LinkLoad link_load(Link *link)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&link->lock);

    return (LinkLoad){link->bytes_read, link->bytes_written, evbuffer_get_length(link->arrived),
                      evbuffer_get_length(link->unwritten)};
}
