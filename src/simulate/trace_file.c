#include "simulate/trace_file.h"
#include "base/byte_order_mark.h"
#include "base/fd.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct TraceFile {
    gzFile stream;
    Origin origin;
    off_t size; /* 0 if it is unknown */
    const Progress *progress;
    GString *piece;
    GError *fault;
    const unsigned char *next, *end;
    unsigned char buffer[1 << 16];
};

static void note_stream_fault(TraceFile *file)
{
    int code;

    gzerror(file->stream, &code);
    if (code == Z_ERRNO)
        fail_errno(&file->fault, "cannot read %s", file->origin.file);
    else if (code != Z_OK)
        fail(&file->fault, "%s is %s; fetch or compress it again", file->origin.file,
             code == Z_BUF_ERROR ? "a gzip file that was cut short" : "a damaged gzip file");
}

static bool refill(TraceFile *file)
{
    int length = file->fault ? 0 : gzread(file->stream, file->buffer, sizeof file->buffer);

    if (length > 0 && memchr(file->buffer, '\0', length))
        fail(&file->fault, "%s has NUL bytes, so it is not UTF-8 text; convert it, or unpack it unless gzip packed it",
             file->origin.file);
    if (length <= 0 && !file->fault)
        note_stream_fault(file);
    file->next = file->buffer;
    file->end = file->buffer + (file->fault ? 0 : length);
    if (file->progress->report)
        file->progress->report(file->size ? (double)gzoffset(file->stream) / (double)file->size : NAN,
                               file->progress->data);
    return file->next < file->end;
}

static inline int peek(TraceFile *file)
{
    return file->next < file->end || refill(file) ? *file->next : EOF;
}

/* Each kind of line end comes as one LF. */
static inline int take(TraceFile *file)
{
    int byte = peek(file);

    file->next += byte != EOF;
    if (byte != '\n' && byte != '\r')
        return byte;
    if (byte == '\r' && peek(file) == '\n')
        file->next++;
    file->origin.line++;
    return '\n';
}

TraceFile *trace_file_open(const char *path, const Progress *progress, GError **error)
{
    bool is_input = g_str_equal(path, "-");
    const char *name = is_input ? "standard input" : path;
    g_auto(Fd) fd = is_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    gzFile stream = fd >= 0 && fstat(fd, &status) == 0 ? gzdopen(fd, "r") : NULL;

    if (!stream) {
        fail_errno(error, "cannot read %s", name);
        return NULL;
    }
    fd = -1;

    TraceFile *file = g_new(TraceFile, 1);
    *file = (TraceFile){stream, {name, 1}, status.st_size, progress, .piece = g_string_new(NULL)};
    if (refill(file))
        file->next = (const unsigned char *)skip_byte_order_mark((const char *)file->next);
    return file;
}

void trace_file_close(TraceFile *file)
{
    gzclose(file->stream);
    g_string_free(file->piece, TRUE);
    g_clear_error(&file->fault);
    g_free(file);
}

Origin trace_file_origin(const TraceFile *file)
{
    return file->origin;
}

int trace_file_skip_blanks(TraceFile *file)
{
    while (peek(file) != EOF && g_ascii_isspace(*file->next))
        take(file);
    return peek(file);
}

int trace_file_next(TraceFile *file)
{
    return take(file);
}

static inline bool keep(TraceFile *file, int byte, const Origin *start)
{
    if (file->piece->len >= TRACE_PIECE_LIMIT && !file->fault) {
        fail_at(&file->fault, start, "a job's record is longer than the limit of %d MiB", TRACE_PIECE_LIMIT >> 20);
        file->next = file->end;
    }
    if (byte != EOF)
        g_string_append_c(file->piece, (char)byte);
    return byte != EOF;
}

const GString *trace_file_line(TraceFile *file)
{
    Origin start = file->origin;

    g_string_truncate(file->piece, 0);
    for (int byte = take(file); byte != '\n' && keep(file, byte, &start);)
        byte = take(file);
    return file->piece;
}

/* No JSON string holds a line break, so one that lost its closing quote ends the object there. */
const GString *trace_file_object(TraceFile *file)
{
    Origin start = file->origin;
    bool in_string = false;
    int64_t depth = 0;

    g_string_truncate(file->piece, 0);
    for (int byte; keep(file, byte = take(file), &start);) {
        if (in_string && byte == '\\')
            keep(file, take(file), &start);
        else if (byte == '"')
            in_string = !in_string;
        else if (!in_string)
            depth += (byte == '{') - (byte == '}');
        if (depth == 0 || (in_string && byte == '\n'))
            break;
    }
    return file->piece;
}

bool trace_file_check(TraceFile *file, GError **error)
{
    if (!file->fault)
        return true;
    g_propagate_error(error, g_error_copy(file->fault));
    return false;
}
