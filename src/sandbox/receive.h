/* Writes what comes out of a flow. The peer is not trusted: a name reaches the handlers only if it is relative and has
 * no empty part, `.` or `..`. */
#pragma once
#include "sandbox/flow.h"

/* They report what goes wrong with flow_fail. */
typedef struct {
    void (*make_folder)(void *owner, const char *name, unsigned mode);
    /* For a RECORD_FILE or a RECORD_TAIL. Returns a descriptor, which need not block, or -1. */
    int (*open_file)(void *owner, const Record *record);
    /* The file that was opened last has all its bytes. The caller closes it. */
    void (*finish_file)(void *owner, const char *name, int fd);
    /* May be NULL. */
    void (*resume)(void *owner);
} ReceiveHandlers;

/* Reads up to the peer's RECORD_END, or until the flow is no longer open. Returns whether that end was reached. */
bool receive_files(Flow *flow, const ReceiveHandlers *handlers, void *owner);
