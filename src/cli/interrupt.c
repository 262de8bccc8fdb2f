#include "cli/interrupt.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t first, count;

static void on_signal(int number)
{
    if (!count || number == SIGALRM)
        alarm(INTERRUPT_PATIENCE);
    if (!count)
        first = number;
    count++;
}

static void handle(int number, int flags)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};

    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void interrupt_catch(void)
{
    struct sigaction hangup;

    handle(SIGINT, 0);
    handle(SIGTERM, 0);
    handle(SIGPIPE, 0);
    handle(SIGALRM, SA_RESETHAND);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        handle(SIGHUP, 0);
}

int interrupt_count(void)
{
    return count;
}

void interrupt_obey(void)
{
    if (!count)
        return;
    signal(first, SIG_DFL);
    raise(first);
}
