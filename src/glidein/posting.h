/* What the server and the worker in an allocation must agree on. */
#pragma once
#include "classad/ad.h"

/* The batch script sets these for the worker: the kind's name, and its --time and --idle in seconds. */
#define POSTING_KIND "KUNTUR_GLIDEIN"
#define POSTING_TIME "KUNTUR_GLIDEIN_TIME"
#define POSTING_IDLE "KUNTUR_GLIDEIN_IDLE"

/* How long before the time limit the worker starts to give its jobs back. */
int64_t posting_margin(int64_t time_limit);

/* The longest stated duration for which an allocation is asked. */
int64_t posting_longest_job(int64_t time_limit);

/* Marks a machine's ad as of the kind, and has its START refuse a job whose stated duration would pass the time of
 * retirement. Takes over that expression. */
void posting_stamp(Ad *machine, const char *kind, Expr *retirement);
