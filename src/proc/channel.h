/* The socket between a worker and its keeper. Both ends are one program, so a note travels as it lies in memory. */
#pragma once
#include "job/run.h"
#include "proc/spawn.h"

#include <event2/event.h>

typedef struct Channel Channel;

typedef enum {
    NOTE_START,    /* run, seconds (the lease), count (of arguments), options; the texts are a Program's */
    NOTE_RENEW,    /* seconds (the beat) */
    NOTE_STOP,     /* run, signal_number, seconds (the grace) */
    NOTE_FREEZE,   /* run, frozen */
    NOTE_MEASURE,  /* seconds (the interval) */
    NOTE_STARTED,  /* run */
    NOTE_MEASURED, /* run, end */
    NOTE_FROZE,    /* run, frozen, count (of processes) */
    NOTE_ENDED,    /* run, end; the one text, if any, is the end's message */
} NoteType;

typedef struct {
    NoteType type;
    int64_t run;
    double seconds;
    int signal_number;
    unsigned count;
    bool frozen;
    SpawnOptions options;
    RunEnd end;
} Note;

typedef struct {
    /* The texts are borrowed, and end with NULL. It must not free the channel. */
    void (*received)(void *owner, const Note *note, char **texts);
    void (*closed)(void *owner);
} ChannelHandlers;

/* Takes over a socket that does not block, and borrows the handlers. */
Channel *channel_new(struct event_base *loop, int fd, const ChannelHandlers *handlers, void *owner);
void channel_free(Channel *channel);

/* `texts` ends with NULL, or is NULL. */
void channel_send(Channel *channel, const Note *note, const char *const *texts);

/* A NOTE_START, and a new copy of the program that one has brought. */
void channel_send_start(Channel *channel, int64_t run, const Program *program, double lease);
Program *channel_read_program(const Note *note, char **texts);
