/* Ctrl-Z, for a command that must tidy the terminal before it stops. */
#pragma once
#include <stdbool.h>

/* From now on Ctrl-Z, the command's continuing and a change of the terminal's size each only cut a poll short. */
void pause_catch(void);

bool pause_is_due(void);

/* Stops, and returns when the command is continued. */
void pause_obey(void);
