/* The two clocks, in seconds. */
#pragma once
#include <sys/time.h>

/* Since the epoch. It can step; use it for what is shown or stored. */
double clock_wall(void);
/* From now on clock_wall keeps pace with clock_boot, and steps only by clock_correct. */
void clock_hold(void);
/* Of a clock that is held: moves it, says how far the machine's is ahead of it, and what it read at boot. */
void clock_correct(double seconds);
double clock_lag(void);
double clock_epoch(void);
/* Since boot, time spent suspended included. It never steps; use it for leases and time-outs. */
double clock_boot(void);

/* A delay as libevent takes it. A negative one counts as none. */
struct timeval clock_delay(double seconds);

struct event;

/* Adds the event with such a delay, in place of any that it had. */
void timer_set(struct event *timer, double seconds);
