/* Carries out runs' transfers off the loop: one at a time for each run, and again while the server is away. */
#pragma once
#include "sandbox/sandbox.h"
#include "worker/errands.h"

typedef struct Couriers Couriers;

typedef enum { TRIP_NONE, TRIP_FETCH, TRIP_STREAM, TRIP_CHECKPOINT, TRIP_DELIVER } TripKind;

typedef struct {
    TripKind kind;
    RunOutcome outcome; /* for TRIP_DELIVER, like the code */
    int code;
} Trip;

/* The outcome is never SANDBOX_AWAY. The bytes include what was streamed since the last call. */
typedef void CourierHandler(void *owner, int64_t run, const SandboxResult *result);

Couriers *couriers_new(struct event_base *loop, Errands *errands, CourierHandler *returned, void *owner);

/* For when every run has been dismissed. */
void couriers_free(Couriers *couriers);

/* Borrows the sandbox until the run is dismissed. TRIP_STREAM is not answered, and is skipped while a transfer is under
 * way; any other is answered once, and until then the run sends none. */
void couriers_send(Couriers *couriers, int64_t run, Sandbox *sandbox, Trip trip);

/* Cancels the run's transfer, which is not answered, and deletes its scratch folder. Takes over the sandbox, if any. */
void couriers_dismiss(Couriers *couriers, int64_t run, Sandbox *sandbox, const char *scratch);
