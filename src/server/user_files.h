/* The server's only access to users' files. It happens on other threads, and a file that hangs delays no other.
 * Each request names the account that it is for, whose steward does the work in a system pool. */
#pragma once
#include "eventlog/append.h"
#include "server/effect.h"

#include <event2/event.h>

typedef struct UserFiles UserFiles;

/* The owner of the pool-wide EVENT_LOG, which the server writes itself. */
#define POOL_LOG_OWNER ""

UserFiles *user_files_new(struct event_base *loop);

/* Appends that have not finished are abandoned. */
void user_files_free(UserFiles *files);

/* `end` is the result of eventlog_append, and `fault` its errno, or 0. */
typedef void AppendHandler(void *item, int64_t end, int fault);

/* Copies the request. The handler is called on the loop. */
void user_files_append(UserFiles *files, const char *owner, const EventlogAppend *append, AppendHandler *handler,
                       void *item);

/* Has what was appended to the file put on disk. The handler's `end` is 0. */
void user_files_sync(UserFiles *files, const char *owner, const char *path, AppendHandler *handler, void *item);

/* Runs the effect once each append that is now under way has been handled or has proved to be stuck. */
void user_files_after(UserFiles *files, Effect effect);

/* Whether nothing is under way but what is stuck. */
bool user_files_are_quiet(const UserFiles *files);
