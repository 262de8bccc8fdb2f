#include "base/clock.h"

#include <event2/event.h>
#include <math.h>
#include <time.h>

static const double READING_TOLERANCE = 0.001;

static _Atomic double epoch = NAN; /* until the clock is held */

static double read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The process may be put aside between two readings. */
static double machine_epoch(void)
{
    for (;;) {
        double before = clock_boot(), wall = read_clock(CLOCK_REALTIME);
        if (clock_boot() - before < READING_TOLERANCE)
            return wall - before;
    }
}

double clock_wall(void)
{
    return isnan(epoch) ? read_clock(CLOCK_REALTIME) : epoch + clock_boot();
}

void clock_hold(void)
{
    epoch = machine_epoch();
}

void clock_correct(double seconds)
{
    epoch = epoch + seconds;
}

double clock_lag(void)
{
    return machine_epoch() - epoch;
}

double clock_epoch(void)
{
    return epoch;
}

double clock_boot(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

struct timeval clock_delay(double seconds)
{
    double whole;
    double fraction = modf(fmax(seconds, 0), &whole);

    return (struct timeval){(time_t)whole, (suseconds_t)(fraction * 1e6)};
}

void timer_set(struct event *timer, double seconds)
{
    struct timeval delay = clock_delay(seconds);

    event_add(timer, &delay);
}
