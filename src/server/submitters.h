/* What the scheduler knows of submitters (usage, settings, recent submissions), to the store and back. */
#pragma once
#include "store/store.h"

/* Before any job is added. */
bool submitters_load(Sched *sched, Store *store, GError **error);

/* Notes what has changed since the last call. */
void submitters_save(Sched *sched, Batch *batch);
