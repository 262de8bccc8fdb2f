#include "eventlog/append.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK = 64 * 1024,
    /* Without a mark, how much other writers may have added since the earlier attempt. */
    TAIL_SLACK = 16 * 1024 * 1024,
};

/* How a record of each syntax ends, from the newline before its last line. */
static const char text_end[] = "\n...\n";
static const char xml_end[] = "\n</c>\n";
static const char json_end[] = "\n}\n";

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

/* 0 if the bytes hold no whole record. */
static size_t first_record_length(const char *bytes, size_t length)
{
    if (!length)
        return 0;
    const char *end = *bytes == '<' ? xml_end : *bytes == '{' ? json_end : text_end;
    const char *found = memmem(bytes, length, end, strlen(end));

    return found ? (size_t)(found - bytes) + strlen(end) : 0;
}

/* A mark that is not at the end of a record belongs to a file that has since been replaced. */
static bool mark_fits(int fd, int64_t mark)
{
    char before[sizeof xml_end] = "";
    int64_t length = strlen(xml_end);

    return mark >= length && pread(fd, before, length, mark - length) == length &&
           (g_str_has_suffix(before, text_end) || g_str_has_suffix(before, xml_end) ||
            g_str_has_suffix(before, json_end));
}

/* Passes over the missing records that the window holds, in order, with anything between them. Leaves in the window
 * only the bytes that could begin the next one. `end` is the offset at which the window ends. */
static void skip_whole_records(GString *window, int64_t end, Missing *missing)
{
    size_t seen = 0;

    while (missing->length) {
        size_t whole = first_record_length(missing->bytes, missing->length);
        size_t length = whole ? whole : missing->length;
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

static bool skip_written(const char *path, int64_t mark, Missing *missing)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autoptr(GString) window = g_string_new(NULL);
    g_autofree char *chunk = g_malloc(CHUNK);

    if (fd < 0)
        return errno == EACCES || errno == ENOENT; /* a repeated record is better than a lost one */
    int64_t size = lseek(fd, 0, SEEK_END);
    int64_t offset = mark_fits(fd, mark) ? mark : MAX(size - (int64_t)missing->length - TAIL_SLACK, 0);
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

static char *rotated_path(const EventlogAppend *append, int number)
{
    return append->rotations == 1 ? g_strconcat(append->path, ".old", NULL)
                                  : g_strdup_printf("%s.%d", append->path, number);
}

/* Older files move up only as far as the first gap, so a rotation that a crash cut short is finished, and costs no
 * further file. */
static bool rotate(const EventlogAppend *append)
{
    int gap = 1;

    for (; gap < append->rotations; gap++) {
        g_autofree char *path = rotated_path(append, gap);
        if (access(path, F_OK) < 0)
            break;
    }
    for (; gap; gap--) {
        g_autofree char *from = gap > 1 ? rotated_path(append, gap - 1) : g_strdup(append->path);
        g_autofree char *to = rotated_path(append, gap);
        if (rename(from, to) < 0)
            return false;
    }
    return true;
}

typedef enum { FILE_UNBEGUN, FILE_BEGUN_BEFORE, FILE_BEGUN_WITHIN } FileOrigin;

/* A file that was begun while these records were being written is a slice of them, which shows how far the writing
 * got, however many rotations ago the mark was set. No rotation comes before the marked file is full. */
static FileOrigin skip_through_slice(const EventlogAppend *append, const char *path, Missing *missing)
{
    g_autofree char *slice = NULL;
    size_t length = 0;
    struct stat status;

    if (stat(path, &status) == 0 && (size_t)status.st_size > missing->length)
        return FILE_BEGUN_BEFORE;
    if (!g_file_get_contents(path, &slice, &length, NULL) || !first_record_length(slice, length))
        return FILE_UNBEGUN;
    size_t earliest = append->mark ? CLAMP(append->rotate_at - append->mark, 0, (int64_t)missing->length) : 0;
    const char *found = memmem(missing->bytes + earliest, missing->length - earliest, slice, length);
    if (!found)
        return FILE_BEGUN_BEFORE;
    advance(missing, found + length - missing->bytes, (int64_t)length);
    return FILE_BEGUN_WITHIN;
}

static bool skip_written_across_rotations(const EventlogAppend *append, Missing *missing)
{
    FileOrigin origin = skip_through_slice(append, append->path, missing);
    g_autofree char *previous = rotated_path(append, 1);

    if (origin != FILE_UNBEGUN)
        return origin == FILE_BEGUN_WITHIN || skip_written(append->path, append->mark, missing);
    if (skip_through_slice(append, previous, missing) != FILE_BEGUN_WITHIN &&
        !skip_written(previous, append->mark, missing))
        return false;
    missing->end = 0;
    return skip_written(append->path, 0, missing);
}

/* A FIFO that nothing reads fails with ENXIO, rather than keep the thread. Writes to the descriptor do block. */
static int open_log(const char *path)
{
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY;
    g_auto(Fd) fd = TEMP_FAILURE_RETRY(open(path, flags | O_NONBLOCK, 0664));

    if (fd < 0 && errno == EWOULDBLOCK) /* another process has a lease on the file */
        return TEMP_FAILURE_RETRY(open(path, flags, 0664));
    return fd < 0 || fcntl(fd, F_SETFL, flags) < 0 ? -1 : g_steal_fd(&fd);
}

static int64_t append_to_file(const EventlogAppend *append, Fd *fd, int64_t size, Missing *missing)
{
    bool rotates = append->rotate_at > 0 && append->rotations > 0;
    size_t whole = missing->length;

    if (append->uncertain &&
        !(rotates ? skip_written_across_rotations(append, missing) : skip_written(append->path, append->mark, missing)))
        return -1;
    /* What an earlier attempt began, perhaps in mid-record, is finished in the same file. */
    if (rotates && size >= append->rotate_at && missing->length == whole) {
        fd_close(fd);
        if (!rotate(append) || (*fd = open_log(append->path)) < 0)
            return -1;
        size = 0;
    }
    if (!fd_write_all(*fd, missing->bytes, missing->length) || (append->sync && fdatasync(*fd) < 0))
        return -1;
    if (append->sync && size == 0)
        sync_folder_of(append->path); /* not every folder can be, and that is no reason to fail the job */
    return missing->length ? lseek(*fd, 0, SEEK_CUR) : missing->end;
}

int64_t eventlog_append(const EventlogAppend *append)
{
    g_auto(Fd) fd = open_log(append->path);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    Missing missing = {g_bytes_get_data(append->records, NULL), g_bytes_get_size(append->records), status.st_size};
    if (!S_ISREG(status.st_mode))
        return fd_write_all(fd, missing.bytes, missing.length) ? 0 : -1;
    int64_t end = append_to_file(append, &fd, status.st_size, &missing);
    /* NFS reports a full disk or quota only when the file is closed. */
    return end < 0 || close(g_steal_fd(&fd)) < 0 ? -1 : end;
}
