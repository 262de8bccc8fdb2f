/* The records of submitters that the store keeps.
 *
 * Every later release must read these records. An attribute may be added to them, but none may change its meaning. */
#pragma once
#include "sched/submitter.h"

/* An array that owns its ads. */
GPtrArray *ad_array_new(void);

/* Sets HTCondor's attributes for what has been used. */
void usage_publish(const Usage *usage, Ad *ad);

/* As their namesakes in sched.h. */
GPtrArray *ledger_take_changed(Ledger *ledger);
void ledger_restore(Ledger *ledger, const Ad *record);
