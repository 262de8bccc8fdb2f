/* The two clocks, in seconds. */
#pragma once
#include <sys/time.h>

/* Since the epoch. It can step; use it for what is shown or stored. */
double clock_wall(void);
/* Moves this program's clock_wall, so that it agrees with another machine's. */
void clock_correct(double seconds);
/* Since boot, time spent suspended included. It never steps; use it for leases and time-outs. */
double clock_boot(void);

/* A delay as libevent takes it. A negative one counts as none. */
struct timeval clock_delay(double seconds);
