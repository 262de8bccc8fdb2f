#include "base/mailbox.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct Mailbox {
    GAsyncQueue *items;
    int bell; /* an eventfd */
    struct event *rung;
    GFunc deliver;
    void *data;
};

static void deliver_all(evutil_socket_t bell, short what G_GNUC_UNUSED, void *data)
{
    Mailbox *mailbox = data;
    eventfd_t rings;

    eventfd_read(bell, &rings);
    for (int count = g_async_queue_length(mailbox->items); count > 0; count--)
        mailbox->deliver(g_async_queue_pop(mailbox->items), mailbox->data);
}

Mailbox *mailbox_new(struct event_base *loop, GFunc deliver, void *data)
{
    Mailbox *mailbox = g_new(Mailbox, 1);
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    if (bell < 0)
        g_error("cannot create an eventfd: %s", g_strerror(errno));
    *mailbox = (Mailbox){g_async_queue_new(), bell, event_new(loop, bell, EV_READ | EV_PERSIST, deliver_all, mailbox),
                         deliver, data};
    event_add(mailbox->rung, NULL);
    return mailbox;
}

void mailbox_post(Mailbox *mailbox, void *item)
{
    g_async_queue_push(mailbox->items, item);
    eventfd_write(mailbox->bell, 1);
}

void mailbox_free(Mailbox *mailbox)
{
    event_free(mailbox->rung);
    close(mailbox->bell);
    g_async_queue_unref(mailbox->items);
    g_free(mailbox);
}
