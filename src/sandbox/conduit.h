/* A transfer's connection, seen as blocking reads and writes of records in constant memory. All of a transfer's socket
 * I/O is here. Once a call has failed the conduit is broken, and every later one fails. SIGPIPE must be ignored.
 *
 * A record is a byte for its kind, a 64-bit number, a 32-bit length (both big-endian) and that many bytes. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { RECORD_LIMIT = 64 << 10 };

/* The wire and stored checkpoints carry these letters. */
typedef enum {
    RECORD_FOLDER = 'D', /* a name and a mode */
    RECORD_FILE = 'F',   /* a name and a mode */
    RECORD_TAIL = 'T',   /* a name and an offset: like FILE, for the new end of a streamed file */
    RECORD_BYTES = 'B',  /* a part of that file */
    RECORD_WHOLE = 'W',  /* that file is complete; without this it is to be dropped */
    RECORD_RESUME = 'R', /* what follows is a checkpoint */
    RECORD_END = 'E',    /* a Setback (sandbox/flow.h), if there was one */
} RecordLetter;

typedef struct {
    RecordLetter kind;
    int64_t number;
    const char *bytes;
    size_t length;
} Record;

typedef struct Conduit Conduit;

/* Borrows the descriptor, which must block. It may be a file's. */
Conduit *conduit_new(int fd);
void conduit_free(Conduit *conduit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conduit, conduit_free)

/* 0, or the errno with which it broke. */
int conduit_fault(const Conduit *conduit);

/* The worker's opening: sends the frame of its request and waits until the server takes it up. If this fails and the
 * conduit is not broken, the server has refused. */
bool conduit_request(Conduit *conduit, GBytes *frame);

/* The same wait, on a socket that has no conduit yet. Unless the server takes the request up, nothing is read. */
bool conduit_is_accepted(int socket);

/* The server's answer to that. */
bool conduit_accept(Conduit *conduit);

/* Records may wait in a buffer until a RECORD_END. */
bool conduit_write(Conduit *conduit, const Record *record);

/* The record's bytes are followed by a NUL, and are borrowed until the next read. */
bool conduit_read(Conduit *conduit, Record *record);

/* Waits for poll's `events` on another descriptor, or with -1 for a moment. It fails if the peer goes meanwhile. */
bool conduit_await(Conduit *conduit, int fd, short events);

/* From any thread: breaks the conduit on this socket. */
void conduit_interrupt(int fd);
