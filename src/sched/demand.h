/* How many machines of each prospect the waiting jobs would fill. */
#pragma once
#include "sched/reserve.h"

/* As sched_forecast. */
void demand_forecast(Board *board, const Reservations *reservations, SchedDemand *demands, guint count);
