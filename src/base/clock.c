#include "base/clock.h"

#include <math.h>
#include <time.h>

static _Atomic double correction;

static double read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_wall(void)
{
    return read_clock(CLOCK_REALTIME) + correction;
}

void clock_correct(double seconds)
{
    correction = correction + seconds;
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
