#include "eventlog/append.h"
#include "base/fd.h"
#include "eventlog/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 64 * 1024,
    /* Without a mark, how much other writers may have added since the earlier attempt. */
    TAIL_SLACK = 16 * 1024 * 1024,
};

static const char boundary[] = "\n" EVENTLOG_RECORD_END;

/* The part of the records that the file still lacks. */
typedef struct {
    const char *bytes;
    size_t length;
    int64_t end; /* the offset at which the part that it has ends */
} Missing;

static void advance(Missing *missing, size_t length, int64_t end)
{
    *missing = (Missing){missing->bytes + length, missing->length - length, end};
}

static size_t first_record_length(const Missing *missing)
{
    const char *found = memmem(missing->bytes, missing->length, boundary, strlen(boundary));

    return found ? (size_t)(found - missing->bytes) + strlen(boundary) : missing->length;
}

/* A mark that is not at the end of a record belongs to a file that has since been replaced. */
static bool mark_fits(int fd, int64_t mark)
{
    char before[sizeof boundary] = "";
    int64_t length = strlen(boundary);

    return mark >= length && pread(fd, before, length, mark - length) == length && g_str_equal(before, boundary);
}

/* Passes over the missing records that the window holds, in order, with anything between them. Leaves in the window
 * only the bytes that could begin the next one. `end` is the offset at which the window ends. */
static void skip_whole_records(GString *window, int64_t end, Missing *missing)
{
    size_t seen = 0;

    while (missing->length) {
        size_t length = first_record_length(missing);
        const char *found = memmem(window->str + seen, window->len - seen, missing->bytes, length);
        if (!found) {
            seen = MAX(seen, window->len - MIN(window->len, length - 1));
            break;
        }
        seen = found + length - window->str;
        advance(missing, length, end - (int64_t)(window->len - seen));
    }
    g_string_erase(window, 0, seen);
}

/* Half a record can be completed only at the very end of the file. One that another writer has buried stays as it
 * is, and the record is written again whole. */
static void skip_torn_record(const GString *window, int64_t end, Missing *missing)
{
    for (size_t length = MIN(window->len, missing->length); length; length--) {
        if (memcmp(window->str + window->len - length, missing->bytes, length) == 0) {
            advance(missing, length, end);
            return;
        }
    }
}

static bool skip_written(const EventlogAppend *append, int64_t size, Missing *missing)
{
    g_auto(Fd) fd = open(append->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autoptr(GString) window = g_string_new(NULL);
    g_autofree char *chunk = g_malloc(CHUNK);

    if (fd < 0)
        return errno == EACCES; /* for a log that cannot be read, a repeated record is better than a lost one */
    int64_t offset = mark_fits(fd, append->mark) ? append->mark : MAX(size - (int64_t)missing->length - TAIL_SLACK, 0);
    while (missing->length) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, chunk, CHUNK, offset));
        if (count < 0)
            return false;
        if (count == 0)
            break;
        offset += count;
        skip_whole_records(g_string_append_len(window, chunk, count), offset, missing);
    }
    skip_torn_record(window, offset, missing);
    return true;
}

/* A new log's name must survive a power cut too. Not every folder can be opened or synced, and that is no reason to
 * fail the job. */
static void sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(Fd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0)
        fsync(fd);
}

static int64_t append_to_file(const EventlogAppend *append, int fd, int64_t size, Missing *missing)
{
    if (append->uncertain && !skip_written(append, size, missing))
        return -1;
    if (!fd_write_all(fd, missing->bytes, missing->length) || (append->sync && fdatasync(fd) < 0))
        return -1;
    if (append->sync && size == 0)
        sync_folder_of(append->path);
    return missing->length ? lseek(fd, 0, SEEK_CUR) : missing->end;
}

int64_t eventlog_append(const EventlogAppend *append)
{
    g_auto(Fd) fd = TEMP_FAILURE_RETRY(open(append->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0664));
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    Missing missing = {g_bytes_get_data(append->records, NULL), g_bytes_get_size(append->records), status.st_size};
    if (!S_ISREG(status.st_mode))
        return fd_write_all(fd, missing.bytes, missing.length) ? 0 : -1;
    int64_t end = append_to_file(append, fd, status.st_size, &missing);
    /* NFS reports a full disk or quota only when the file is closed. */
    return end < 0 || close(g_steal_fd(&fd)) < 0 ? -1 : end;
}
