/* Shares a counter with a pool's thread as the server would: under a lock, or with any argument without one. The
 * sanitizer must pass the first and report the second, or its silence about Kuntur means nothing. */
#include "base/mailbox.h"

#include <stdbool.h>

static GMutex lock;
static bool is_careful;
static int counter;

static void count(void)
{
    if (is_careful)
        g_mutex_lock(&lock);
    counter++;
    if (is_careful)
        g_mutex_unlock(&lock);
}

static void work(void *item, void *mailbox)
{
    count();
    mailbox_post(mailbox, item);
}

static void on_done(void *item, void *data G_GNUC_UNUSED)
{
    g_free(item);
}

int main(int count_of_words, char **words G_GNUC_UNUSED)
{
    struct event_base *loop = event_base_new();
    Mailbox *mailbox = mailbox_new(loop, on_done, NULL);
    GThreadPool *pool = g_thread_pool_new(work, mailbox, 1, TRUE, NULL);

    is_careful = count_of_words == 1;
    g_thread_pool_push(pool, g_strdup("an item"), NULL);
    count();
    event_base_loop(loop, EVLOOP_ONCE);
    g_thread_pool_free(pool, FALSE, TRUE);
    return counter != 2;
}
