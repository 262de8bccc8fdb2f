/* Runs another program, such as a container runtime, without a shell. It gets a process group of its own and no blocked
 * signal. The first word is its path. */
#pragma once
#include "base/login.h"

/* Starts it with these standard descriptors, for the caller to reap. An input of -1 is /dev/null. 0 on error. */
GPid tool_start(const char *const *words, char **environment, const int standard[3], GError **error);

/* What it printed, without blanks at either end, for the caller to free. NULL if it fails, with its own complaint as
 * the error, or if it takes longer than so many seconds, in which case it is killed. */
char *tool_run(const char *const *words, char **environment, double seconds, GError **error);

/* The same, by root for an account. With no login, it is the same. */
char *tool_run_as(const Login *login, const char *const *words, char **environment, double seconds, GError **error);

/* A program's complaint as one line of plain text. The caller frees it. */
char *tool_complaint(const char *text);
