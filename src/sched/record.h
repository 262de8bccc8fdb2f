/* Submitters as ads: the descriptions that `userprio` shows, and the records that the store keeps.
 *
 * Every later release must read these records. An attribute may be added to them, but none may change its meaning. */
#pragma once
#include "sched/submitter.h"

/* As their namesakes in sched.h. */
GPtrArray *ledger_describe(const Ledger *ledger);
GPtrArray *ledger_take_changed(Ledger *ledger);
void ledger_restore(Ledger *ledger, const Ad *record);
