#include "cli/watch_q_screen.h"
#include "cli/interrupt.h"
#include "cli/pause.h"
#include "cli/terminal.h"

#include <math.h>
#include <poll.h>
#include <unistd.h>

#define ENTER_OWN_SCREEN "\033[?1049h"
#define LEAVE_OWN_SCREEN "\033[?1049l"
#define CLEAR_SCREEN "\033[H\033[J"

void watch_screen_take(WatchScreen *screen)
{
    screen->has_screen = screen->refreshes && terminal_draws(stdout);
    screen->has_keys =
        screen->ends_on_key && tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &screen->usual) == 0;
    if (screen->has_screen)
        fputs(ENTER_OWN_SCREEN, stdout);
    if (!screen->has_keys)
        return;

    struct termios direct = screen->usual;
    direct.c_lflag &= ~(ICANON | ECHO);
    direct.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &direct);
}

void watch_screen_give_back(WatchScreen *screen)
{
    if (screen->has_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->usual);
    if (screen->has_screen)
        fputs(LEAVE_OWN_SCREEN, stdout);
    fflush(stdout);
}

void watch_screen_show(const WatchScreen *screen, const char *text)
{
    printf("%s%s", screen->has_screen ? CLEAR_SCREEN : "", text);
    fflush(stdout);
}

bool watch_screen_sleep(WatchScreen *screen, double seconds)
{
    struct pollfd keys = {.fd = screen->has_keys ? STDIN_FILENO : -1, .events = POLLIN};

    if (interrupt_count() || ferror(stdout) || poll(&keys, 1, (int)fmin(ceil(seconds * 1000), INT_MAX)) > 0)
        return false;
    if (pause_is_due()) {
        watch_screen_give_back(screen);
        pause_obey();
        watch_screen_take(screen);
    }
    return !interrupt_count();
}
