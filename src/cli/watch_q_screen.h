/* The terminal while condor_watch_q has it: a screen of its own, and keys that need no Enter. Both are given back at
 * the end and during Ctrl-Z. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <termios.h>

/* Begin with the first two. Each is ignored where there is no terminal for it. */
typedef struct {
    bool refreshes, ends_on_key;
    bool has_screen, has_keys;
    struct termios usual;
} WatchScreen;

void watch_screen_take(WatchScreen *screen);
void watch_screen_give_back(WatchScreen *screen);

/* In place of the last text, or after it. */
void watch_screen_show(const WatchScreen *screen, const char *text);

/* False if a key or a signal has asked for the end, or the output has failed. */
bool watch_screen_sleep(WatchScreen *screen, double seconds);
