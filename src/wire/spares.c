#include "wire/spares.h"
#include "base/fd.h"

#include <poll.h>

enum { SHELF_LIFE_MS = 5000 /* half of what a server waits for the next call */ };

static GMutex lock;
static GQueue shelf; /* of Fd, each on the stack of the thread that offers it */

bool spares_offer(int socket, int local, int remote)
{
    g_auto(Fd) offered = socket;
    struct pollfd watched[] = {{.fd = local, .events = POLLIN}, {.fd = remote, .events = POLLIN}};

    g_mutex_lock(&lock);
    g_queue_push_head(&shelf, &offered);
    g_mutex_unlock(&lock);

    poll(watched, G_N_ELEMENTS(watched), SHELF_LIFE_MS);

    g_mutex_lock(&lock);
    bool is_left = g_queue_remove(&shelf, &offered);
    g_mutex_unlock(&lock);
    return !is_left;
}

int spares_take(void)
{
    g_mutex_lock(&lock);
    int socket = shelf.head ? g_steal_fd(g_queue_pop_head(&shelf)) : -1;
    g_mutex_unlock(&lock);
    return socket;
}
