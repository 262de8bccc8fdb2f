/* Who is at the other end of a connection, as the kernel or a token has vouched. */
#pragma once
#include <stdbool.h>

typedef struct {
    const char *user; /* NULL for one that may only be a worker */
    bool may_work;    /* it may join as a worker, and so see any job and its files */
    bool is_remote;   /* it came with a token, and may share no file system with the server */
} Caller;
