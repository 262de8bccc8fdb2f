#include "sandbox/conduit.h"
#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOMENT_MS = 100 };

/* No frame starts with this byte, so it cannot be mistaken for the MSG_FAILED of a refusal. */
static const char ACCEPTED = 'A';

typedef struct __attribute__((packed)) {
    uint8_t kind;
    uint64_t number;
    uint32_t length;
} RecordHead;

struct Conduit {
    int fd;
    int fault;
    GString *unwritten;
    size_t start, end; /* of what is unread in `arrived` */
    char arrived[RECORD_LIMIT];
    char record[RECORD_LIMIT + 1];
};

Conduit *conduit_new(int fd)
{
    Conduit *conduit = g_new(Conduit, 1); /* most transfers never touch most of it */

    conduit->fd = fd;
    conduit->fault = 0;
    conduit->unwritten = g_string_new(NULL);
    conduit->start = conduit->end = 0;
    return conduit;
}

void conduit_free(Conduit *conduit)
{
    g_string_free(conduit->unwritten, TRUE);
    g_free(conduit);
}

int conduit_fault(const Conduit *conduit)
{
    return conduit->fault;
}

static bool break_with(Conduit *conduit, int fault)
{
    conduit->fault = fault;
    return false;
}

static bool put(Conduit *conduit, const void *bytes, size_t length)
{
    return !conduit->fault && (fd_write_all(conduit->fd, bytes, length) || break_with(conduit, errno));
}

static bool refill(Conduit *conduit)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(conduit->fd, conduit->arrived, sizeof conduit->arrived));

    if (count <= 0)
        return break_with(conduit, count < 0 ? errno : ENODATA);
    conduit->start = 0;
    conduit->end = count;
    return true;
}

static bool take(Conduit *conduit, void *bytes, size_t length)
{
    for (size_t done = 0; done < length && !conduit->fault;) {
        if (conduit->start == conduit->end && !refill(conduit))
            return false;
        size_t count = MIN(length - done, conduit->end - conduit->start);
        memcpy((char *)bytes + done, conduit->arrived + conduit->start, count);
        conduit->start += count;
        done += count;
    }
    return !conduit->fault;
}

bool conduit_request(Conduit *conduit, GBytes *frame)
{
    char answer = 0;

    return put(conduit, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame)) && take(conduit, &answer, 1) &&
           answer == ACCEPTED;
}

bool conduit_is_accepted(int socket)
{
    char answer = 0;

    return TEMP_FAILURE_RETRY(recv(socket, &answer, 1, MSG_PEEK)) == 1 && answer == ACCEPTED &&
           recv(socket, &answer, 1, 0) == 1;
}

bool conduit_accept(Conduit *conduit)
{
    return put(conduit, &ACCEPTED, 1);
}

bool conduit_write(Conduit *conduit, const Record *record)
{
    size_t length = MIN(record->length, RECORD_LIMIT); /* only a failure's message can be longer */
    RecordHead head = {record->kind, GUINT64_TO_BE(record->number), GUINT32_TO_BE(length)};
    GString *unwritten = conduit->unwritten;

    g_string_append_len(unwritten, (const char *)&head, sizeof head);
    g_string_append_len(unwritten, record->bytes, (gssize)length);
    if (record->kind == RECORD_END || unwritten->len >= RECORD_LIMIT) {
        put(conduit, unwritten->str, unwritten->len);
        g_string_truncate(unwritten, 0);
    }
    return !conduit->fault;
}

bool conduit_read(Conduit *conduit, Record *record)
{
    RecordHead head = {0};

    if (!take(conduit, &head, sizeof head))
        return false;
    *record = (Record){head.kind, (int64_t)GUINT64_FROM_BE(head.number), conduit->record, GUINT32_FROM_BE(head.length)};
    if (record->length > RECORD_LIMIT)
        return break_with(conduit, EBADMSG);
    conduit->record[record->length] = '\0';
    return take(conduit, conduit->record, record->length);
}

bool conduit_await(Conduit *conduit, int fd, short events)
{
    struct pollfd watched[] = {{.fd = conduit->fd, .events = POLLRDHUP}, {.fd = fd, .events = events}};

    if (conduit->fault)
        return false;
    if (TEMP_FAILURE_RETRY(poll(watched, G_N_ELEMENTS(watched), fd < 0 ? MOMENT_MS : -1)) < 0)
        return break_with(conduit, errno);
    return !watched[0].revents || break_with(conduit, ECONNRESET);
}

void conduit_interrupt(int fd)
{
    shutdown(fd, SHUT_RDWR);
}
