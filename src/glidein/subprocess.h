/* A command that runs beside the loop, with no shell and a time limit. It dies with this process. */
#pragma once
#include "base/error.h"

#include <event2/event.h>

typedef struct Subprocess Subprocess;

typedef struct {
    char **command; /* the first word is looked for on PATH */
    char **environment;
    const char *input; /* may be NULL */
    double seconds;
} SubprocessOrder;

typedef struct {
    const char *output;
    const char *failure; /* one line that names the command and has its last words; NULL if it succeeded */
    bool was_killed;
} SubprocessResult;

/* The subprocess and the result are gone once this returns. */
typedef void SubprocessDone(void *owner, const SubprocessResult *result);

/* `done` is called on a later turn of the loop, even if the command cannot start. Copies what it needs. */
Subprocess *subprocess_start(struct event_base *loop, const SubprocessOrder *order, SubprocessDone *done, void *owner);

/* Kills it, and `done` is not called. */
void subprocess_abandon(Subprocess *subprocess);

/* The end of a file as one line of valid text, for the caller to free. */
char *subprocess_last_words(int fd);
