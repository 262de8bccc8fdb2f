/* What a user, a policy or the scheduler wants done to a job, and why. */
#pragma once
#include "job/status.h"

#include <glib.h>

typedef struct {
    JobAction action;
    char *reason; /* owned */
    ReasonCode code;
    int subcode;
} Order;

static inline void order_clear(Order *order)
{
    g_clear_pointer(&order->reason, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Order, order_clear)
