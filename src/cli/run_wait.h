/* Finds out why the jobs of `kuntur run` wait, once none has run for a while, and ever less often after that. */
#pragma once
#include <stdbool.h>

typedef struct {
    int cluster;
    bool is_known;    /* the user has been told the reason that comes next */
    double next_look; /* 0 while the jobs are not waiting */
    double interval;
    char *reason; /* the last one told */
} RunWait;

void run_wait_clear(RunWait *wait);

/* A sentence, for the caller to free, if it is time to look and the reason is a new one; else NULL. */
char *run_wait_news(RunWait *wait, bool all_wait);
