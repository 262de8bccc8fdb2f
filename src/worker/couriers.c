#include "worker/couriers.h"
#include "base/clock.h"
#include "base/log.h"
#include "proc/scratch.h"

static const double RETRY_AFTER = 0.5; /* seconds */

struct Couriers {
    GHashTable *table; /* run -> Courier; a dismissed one has left it, and frees itself */
    struct event_base *loop;
    Errands *errands;
    CourierHandler *returned;
    void *owner;
};

typedef struct {
    int64_t run;
    Errands *errands;
    Couriers *couriers; /* NULL once it is dismissed */
    Sandbox *sandbox;
    char *scratch; /* set when it is dismissed */
    Trip current;  /* a thread has it, and the result */
    SandboxResult result;
    Trip waiting; /* for the current one, or for the retry */
    struct event *retry;
    int64_t streamed;
} Courier;

/* On another thread. */
static void travel(void *item)
{
    Courier *courier = item;
    Trip trip = courier->current;

    if (trip.kind == TRIP_FETCH)
        courier->result = sandbox_fetch(courier->sandbox);
    else if (trip.kind == TRIP_STREAM)
        courier->result = sandbox_stream(courier->sandbox);
    else if (trip.kind == TRIP_CHECKPOINT)
        courier->result = sandbox_checkpoint(courier->sandbox);
    else
        courier->result = sandbox_deliver(courier->sandbox, trip.outcome, trip.code);
}

/* On another thread. */
static void delete_scratch(void *courier)
{
    g_autoptr(GError) error = NULL;

    if (!scratch_delete(((Courier *)courier)->scratch, &error))
        log_warning("%s", error->message);
}

static void courier_free(void *item)
{
    Courier *courier = item;

    g_clear_pointer(&courier->sandbox, sandbox_free);
    g_free(courier->scratch);
    g_free(courier);
}

static ErrandStep on_back;

static void set_out(Courier *courier)
{
    if (courier->current.kind != TRIP_NONE || courier->waiting.kind == TRIP_NONE)
        return;
    courier->current = courier->waiting;
    courier->waiting.kind = TRIP_NONE;
    errands_add(courier->errands, travel, on_back, courier);
}

static void on_retry(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *courier)
{
    set_out(courier);
}

static void on_back(void *item)
{
    Courier *courier = item;
    Trip trip = courier->current;
    SandboxResult result = courier->result;

    courier->current.kind = TRIP_NONE;
    if (!courier->couriers) {
        errands_add(courier->errands, delete_scratch, courier_free, courier);
    } else if (trip.kind == TRIP_STREAM) {
        courier->streamed += result.bytes;
        set_out(courier);
    } else if (result.outcome == SANDBOX_AWAY) {
        courier->waiting = trip;
        timer_set(courier->retry, RETRY_AFTER);
    } else {
        result.bytes += courier->streamed;
        courier->streamed = 0;
        courier->couriers->returned(courier->couriers->owner, courier->run, &result);
    }
}

static Courier *find_or_hire(Couriers *couriers, int64_t run, Sandbox *sandbox)
{
    Courier *courier = g_hash_table_lookup(couriers->table, &run);

    if (!courier) {
        courier = g_new(Courier, 1);
        *courier = (Courier){run, couriers->errands, couriers, sandbox,
                             .retry = evtimer_new(couriers->loop, on_retry, courier)};
        g_hash_table_insert(couriers->table, &courier->run, courier);
    }
    return courier;
}

Couriers *couriers_new(struct event_base *loop, Errands *errands, CourierHandler *returned, void *owner)
{
    Couriers *couriers = g_new(Couriers, 1);

    *couriers = (Couriers){g_hash_table_new(g_int64_hash, g_int64_equal), loop, errands, returned, owner};
    return couriers;
}

void couriers_free(Couriers *couriers)
{
    g_hash_table_unref(couriers->table);
    g_free(couriers);
}

void couriers_send(Couriers *couriers, int64_t run, Sandbox *sandbox, Trip trip)
{
    Courier *courier = find_or_hire(couriers, run, sandbox);

    if (trip.kind == TRIP_STREAM && courier->current.kind != TRIP_NONE)
        return;
    courier->waiting = trip;
    set_out(courier);
}

void couriers_dismiss(Couriers *couriers, int64_t run, Sandbox *sandbox, const char *scratch)
{
    Courier *courier = find_or_hire(couriers, run, sandbox);

    g_hash_table_remove(couriers->table, &run);
    g_clear_pointer(&courier->retry, event_free);
    courier->couriers = NULL;
    courier->scratch = g_strdup(scratch);
    if (courier->current.kind == TRIP_NONE)
        errands_add(courier->errands, delete_scratch, courier_free, courier);
    else
        sandbox_cancel(sandbox);
}
