/* The mail that a job's `notification` asks for. It is handed to the program that MAIL names, once and without
 * waiting: a crash just after the commit loses it. In a system pool that program runs as the job's owner. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"
#include "job/event.h"

typedef struct Mail Mail;

/* NULL if the job wants none for this event. */
Mail *mail_for_event(JobEvent event, const Ad *job, const Config *config);

/* Sends and frees it; shaped to be an Effect. */
void mail_send(void *item, void *unused);
