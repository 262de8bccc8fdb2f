#include "cli/pause.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t is_due;

static void on_signal(int number)
{
    if (number == SIGTSTP)
        is_due = true;
}

void pause_catch(void)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    sigaction(SIGWINCH, &action, NULL);
    sigaction(SIGCONT, &action, NULL);
    sigaction(SIGTSTP, &action, NULL);
}

bool pause_is_due(void)
{
    return is_due;
}

void pause_obey(void)
{
    is_due = false;
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    pause_catch();
}
