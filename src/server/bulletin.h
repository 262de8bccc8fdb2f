/* What a follower is told of jobs, as client/roster.h lists it. One row stands for consecutive jobs that wait, or are
 * held for one reason, or have succeeded. */
#pragma once
#include "job/id.h"
#include "job/phase.h"
#include "server/peer.h"

/* Begin with {.peer = peer}. */
typedef struct {
    Peer *peer;
    bool has_news;
    Message *rows; /* of one cluster */
    JobId next;    /* the job that the last row could take in */
    JobPhase phase;
    int folded;
} Bulletin;

void bulletin_add(Bulletin *bulletin, JobId id, const Ad *job, JobPhase phase);

/* Sends what has not gone yet. */
void bulletin_send(Bulletin *bulletin);
