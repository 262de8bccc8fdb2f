#include "sandbox/receive.h"
#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Flow *flow;
    const ReceiveHandlers *handlers;
    void *owner;
    Fd file;    /* -1 between files, and while the rest of a failed one is skipped */
    char *name; /* of that file */
} Reception;

static void reception_clear(Reception *reception)
{
    fd_close(&reception->file);
    g_clear_pointer(&reception->name, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reception, reception_clear)

static bool check_name(Flow *flow, const Record *record)
{
    g_autofree char *fenced = g_strconcat("/", record->bytes, "/", NULL);

    if (strlen(record->bytes) != record->length || strstr(fenced, "//") || strstr(fenced, "/./") ||
        strstr(fenced, "/../"))
        return flow_fail(flow, EPERM, "\"%s\" is not a name within the job's folder", record->bytes);
    return true;
}

static bool write_bytes(Reception *reception, const Record *record)
{
    Flow *flow = reception->flow;

    if (!flow_has_room(flow, (int64_t)record->length, reception->name))
        return false;
    for (size_t done = 0; done < record->length;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(reception->file, record->bytes + done, record->length - done));
        if (count >= 0)
            done += count;
        else if (errno != EAGAIN)
            return flow_fail(flow, errno, "cannot write %s", reception->name);
        else if (!conduit_await(flow->conduit, reception->file, POLLOUT))
            return false;
    }
    flow->bytes += (int64_t)record->length;
    return true;
}

static void begin_entry(Reception *reception, Record record)
{
    reception_clear(reception);
    if (!check_name(reception->flow, &record))
        return;
    if (record.kind != RECORD_TAIL)
        record.number &= ACCESSPERMS;
    if (record.kind == RECORD_FOLDER) {
        reception->handlers->make_folder(reception->owner, record.bytes, record.number | S_IRWXU);
        return;
    }
    reception->name = g_strdup(record.bytes);
    reception->file = reception->handlers->open_file(reception->owner, &record);
}

static void take_record(Reception *reception, const Record *record)
{
    switch (record->kind) {
    case RECORD_FOLDER:
    case RECORD_FILE:
    case RECORD_TAIL:
        begin_entry(reception, *record);
        break;
    case RECORD_BYTES:
        if (reception->file >= 0 && !write_bytes(reception, record))
            reception_clear(reception);
        break;
    case RECORD_WHOLE:
        if (reception->file >= 0)
            reception->handlers->finish_file(reception->owner, reception->name, reception->file);
        reception_clear(reception);
        break;
    case RECORD_RESUME:
        if (reception->handlers->resume)
            reception->handlers->resume(reception->owner);
        break;
    default:
        flow_fail(reception->flow, EBADMSG, "a record is of the unknown kind %d", record->kind);
    }
}

bool receive_files(Flow *flow, const ReceiveHandlers *handlers, void *owner)
{
    g_auto(Reception) reception = {flow, handlers, owner, .file = -1};

    for (Record record; flow_is_open(flow) && conduit_read(flow->conduit, &record);) {
        if (record.kind == RECORD_END) {
            flow_take_end(flow, &record);
            return true;
        }
        take_record(&reception, &record);
    }
    return false;
}
