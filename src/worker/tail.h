/* Answers MSG_TAIL: reads a part of a running job's standard output or error, off the loop. */
#pragma once
#include "base/login.h"
#include "wire/message.h"
#include "worker/errands.h"

enum { TAIL_LIMIT = 1 << 20 /* bytes in one answer */ };

typedef void TailHandler(void *owner, const Message *tailed);

/* Calls the handler once, perhaps at once. `path` is NULL if the worker has no such run. The file is read with
 * the login's rights, if there is one. */
void tail_answer(Errands *errands, const Message *request, const char *path, const Login *login, TailHandler *answer,
                 void *owner);
