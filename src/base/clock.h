/* The two clocks, in seconds. */
#pragma once
#include <sys/time.h>

/* Since the epoch. It can step; use it for what is shown or stored. */
double clock_wall(void);
/* Since boot, time spent suspended included. It never steps; use it for leases and time-outs. */
double clock_boot(void);

/* A delay as libevent takes it. A negative one counts as none. */
struct timeval clock_delay(double seconds);
