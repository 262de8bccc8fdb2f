#include "wire/spares.h"
#include "base/clock.h"

#include <glib.h>
#include <openssl/ssl.h>

enum { SHELF_LIFE = 5 /* seconds; half of what a server waits for a greeting */ };

typedef struct {
    SSL *connection;
    double since;
} Spare;

static GMutex lock;
static GQueue spares; /* the oldest first */

static SSL *unwrap(Spare *spare)
{
    SSL *connection = spare ? spare->connection : NULL;

    g_free(spare);
    return connection;
}

void spares_keep(SSL *connection)
{
    g_mutex_lock(&lock);
    g_queue_push_tail(&spares, g_memdup2(&(Spare){connection, clock_boot()}, sizeof(Spare)));
    g_mutex_unlock(&lock);
}

SSL *spares_take(void)
{
    g_mutex_lock(&lock);
    while (spares.head && clock_boot() - ((Spare *)spares.head->data)->since > SHELF_LIFE)
        SSL_free(unwrap(g_queue_pop_head(&spares)));
    SSL *connection = unwrap(g_queue_pop_tail(&spares));
    g_mutex_unlock(&lock);
    return connection;
}
