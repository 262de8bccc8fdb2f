#include "proc/freezer.h"
#include "base/clock.h"
#include "proc/cgroup.h"
#include "proc/tree.h"

/* A process can fork until it is seen to have stopped, so freezing takes passes. One that waits in the kernel is not
 * seen to stop however long we look, but it will when it comes back. */
enum { MOST_PASSES = 20 };
static const double BETWEEN_PASSES = 0.02; /* seconds */

typedef struct {
    int64_t run;
    pid_t first;
    const char *cgroup;
    bool frozen;
    int passes;
} Order;

struct Freezer {
    GHashTable *orders; /* run -> Order; owns them */
    struct event *timer;
    FreezerHandler *done;
    void *owner;
};

/* Returns whether the processes are as ordered. */
static bool make_pass(const Order *order, const ProcessTree *tree)
{
    if (order->cgroup)
        return cgroup_freeze(order->cgroup, order->frozen);
    if (order->frozen)
        return !tree_stop(tree, order->first);
    tree_continue(tree, order->first);
    return true;
}

static bool carry_out(const Freezer *freezer, Order *order, const ProcessTree *tree)
{
    if (!make_pass(order, tree) && ++order->passes < MOST_PASSES)
        return false;
    freezer->done(freezer->owner, order->run, order->frozen, tree_measure(tree, order->first).processes);
    return true;
}

static void pass_soon(Freezer *freezer)
{
    if (g_hash_table_size(freezer->orders) > 0 && !evtimer_pending(freezer->timer, NULL))
        timer_set(freezer->timer, BETWEEN_PASSES);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Freezer *freezer = data;
    g_autoptr(ProcessTree) tree = tree_read();
    GHashTableIter orders;

    g_hash_table_iter_init(&orders, freezer->orders);
    for (void *order; g_hash_table_iter_next(&orders, NULL, &order);) {
        if (carry_out(freezer, order, tree))
            g_hash_table_iter_remove(&orders);
    }
    pass_soon(freezer);
}

Freezer *freezer_new(struct event_base *loop, FreezerHandler *done, void *owner)
{
    Freezer *freezer = g_new(Freezer, 1);

    *freezer = (Freezer){g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                         evtimer_new(loop, on_timer, freezer), done, owner};
    return freezer;
}

void freezer_free(Freezer *freezer)
{
    event_free(freezer->timer);
    g_hash_table_unref(freezer->orders);
    g_free(freezer);
}

void freezer_order(Freezer *freezer, int64_t run, pid_t first, const char *cgroup, bool frozen)
{
    Order *order = g_memdup2(&(Order){run, first, cgroup, .frozen = frozen}, sizeof *order);

    g_hash_table_replace(freezer->orders, &order->run, order);
    pass_soon(freezer);
}

void freezer_forget(Freezer *freezer, int64_t run)
{
    g_hash_table_remove(freezer->orders, &run);
}
