#include "cli/run_output.h"
#include "base/fd.h"
#include "cli/interrupt.h"
#include "proc/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 64 << 10, SEAM = 64 };

/* How far one file has been read. */
typedef struct {
    off_t printed;
    off_t seen;      /* what lies between the two is an unfinished line */
    char seam[SEAM]; /* the last bytes seen, which show whether the file is still the one that it was */
} Cursor;

typedef struct {
    Cursor streams[2];
} Cursors;

struct RunOutput {
    char *folder;
    bool whole_lines;
    int last_stream;      /* 1 where both go to one place: one file then keeps their order */
    GHashTable *followed; /* proc -> Cursors */
    bool line_is_open[STDERR_FILENO + 1];
    int interruptions; /* as of the start of the call */
    void (*make_way)(void *data);
    void *data;
};

static char *make_folder(const char *parent)
{
    g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
    g_autofree char *path = g_build_filename(absolute, ".kuntur-run-XXXXXX", NULL);

    return g_mkdtemp(path) ? g_steal_pointer(&path) : NULL;
}

/* The current folder comes second, because the command would meet its own output there. */
static char *make_folder_anywhere(void)
{
    const char *const parents[] = {g_get_home_dir(), ".", g_get_tmp_dir()};
    char *folder = NULL;

    for (size_t i = 0; !folder && i < G_N_ELEMENTS(parents); i++)
        folder = make_folder(parents[i]);
    return folder;
}

static bool streams_are_one(void)
{
    struct stat out, errors;

    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &errors) == 0 && out.st_dev == errors.st_dev &&
           out.st_ino == errors.st_ino;
}

RunOutput *run_output_new(const char *parent, bool whole_lines, GError **error)
{
    char *folder = parent ? make_folder(parent) : make_folder_anywhere();

    if (!folder) {
        fail_errno(error, "cannot make a folder for the output in %s (RUN_OUTPUT_DIR names another place)",
                   parent ? parent : "your home, the current folder or TMPDIR");
        return NULL;
    }
    RunOutput *output = g_new(RunOutput, 1);
    *output = (RunOutput){folder, whole_lines, streams_are_one() ? STDOUT_FILENO : STDERR_FILENO,
                          .followed = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return output;
}

void run_output_free(RunOutput *output)
{
    scratch_delete(output->folder, NULL);
    g_hash_table_unref(output->followed);
    g_free(output->folder);
    g_free(output);
}

const char *run_output_folder(const RunOutput *output)
{
    return output->folder;
}

char *run_output_path(const RunOutput *output, int proc, int stream)
{
    return g_strdup_printf("%s/%d.%s", output->folder, proc,
                           MIN(stream, output->last_stream) == STDOUT_FILENO ? "out" : "err");
}

void run_output_on_print(RunOutput *output, void (*make_way)(void *data), void *data)
{
    output->make_way = make_way;
    output->data = data;
}

void run_output_follow(RunOutput *output, int proc)
{
    if (!run_output_follows(output, proc))
        g_hash_table_insert(output->followed, GINT_TO_POINTER(proc), g_new0(Cursors, 1));
}

bool run_output_follows(const RunOutput *output, int proc)
{
    return g_hash_table_contains(output->followed, GINT_TO_POINTER(proc));
}

int run_output_count_followed(const RunOutput *output)
{
    return (int)g_hash_table_size(output->followed);
}

static bool is_interrupted(const RunOutput *output)
{
    return interrupt_count() != output->interruptions;
}

/* Returns how many bytes went out, which may be none; -1 on error. */
static ssize_t print_some(RunOutput *output, int stream, const char *bytes, size_t length)
{
    if (output->make_way)
        output->make_way(output->data);

    ssize_t written = write(stream, bytes, length);
    if (written > 0)
        output->line_is_open[stream] = bytes[written - 1] != '\n';
    if (written >= 0 || (errno != EINTR && errno != EAGAIN))
        return written;
    if (errno == EAGAIN)
        poll(&(struct pollfd){stream, POLLOUT, 0}, 1, -1);
    return 0;
}

static bool print_up_to(RunOutput *output, int stream, int file, Cursor *cursor, off_t end, GError **error)
{
    char bytes[PIECE];

    while (cursor->printed < end && !is_interrupted(output)) {
        ssize_t length = pread(file, bytes, MIN(PIECE, end - cursor->printed), cursor->printed);
        if (length <= 0)
            return length == 0 || fail_errno(error, "cannot read the output in %s", output->folder);
        if ((length = print_some(output, stream, bytes, length)) < 0)
            return fail_errno(error, "cannot write the output");
        cursor->printed += length;
    }
    return true;
}

/* Where the last line that ends between the two offsets ends; 0 if there is none. */
static off_t find_line_end(int file, off_t from, off_t to)
{
    char bytes[PIECE];

    while (to > from) {
        off_t start = MAX(from, to - PIECE);
        ssize_t length = pread(file, bytes, to - start, start);
        const char *newline = length > 0 ? memrchr(bytes, '\n', length) : NULL;
        if (newline)
            return start + (newline - bytes) + 1;
        to = start;
    }
    return 0;
}

static bool read_seam(int file, off_t end, char seam[SEAM])
{
    ssize_t length = MIN(SEAM, end);

    return pread(file, seam, length, end - length) == length;
}

/* A job that opens /dev/stdout with > empties its file, and so does a new run in a sandbox. */
static bool was_rewritten(int file, const Cursor *cursor)
{
    char seam[SEAM];

    return !read_seam(file, cursor->seen, seam) || memcmp(seam, cursor->seam, MIN(SEAM, cursor->seen)) != 0;
}

/* NFS shows another machine's writes only to a new open, and remembers a missing name unless asked to create it. */
static bool print_file(RunOutput *output, int proc, int stream, Cursor *cursor, bool is_over, GError **error)
{
    g_autofree char *path = run_output_path(output, proc, stream);
    g_auto(Fd) file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat status;

    if (file < 0 || fstat(file, &status) < 0)
        return fail_errno(error, "cannot read the output in %s", path);
    if (was_rewritten(file, cursor))
        *cursor = (Cursor){0};

    off_t end = output->whole_lines && !is_over ? find_line_end(file, cursor->seen, status.st_size) : status.st_size;
    cursor->seen = status.st_size;
    read_seam(file, cursor->seen, cursor->seam);
    if (interrupt_count())
        cursor->printed = MAX(cursor->printed, end - PIECE);
    if (is_over)
        unlink(path);
    return print_up_to(output, stream, file, cursor, end, error);
}

static void end_line(RunOutput *output, int stream)
{
    if (output->line_is_open[stream])
        print_some(output, stream, "\n", 1);
}

static bool print_job(RunOutput *output, int proc, Cursors *cursors, bool is_over, GError **error)
{
    for (int stream = STDOUT_FILENO; stream <= output->last_stream; stream++) {
        if (!print_file(output, proc, stream, &cursors->streams[stream - STDOUT_FILENO], is_over, error))
            return false;
        if (output->whole_lines && !is_interrupted(output))
            end_line(output, stream);
    }
    return true;
}

bool run_output_print_news(RunOutput *output, GError **error)
{
    GHashTableIter jobs;

    output->interruptions = interrupt_count();
    g_hash_table_iter_init(&jobs, output->followed);
    for (void *proc, *cursors; g_hash_table_iter_next(&jobs, &proc, &cursors);) {
        if (!print_job(output, GPOINTER_TO_INT(proc), cursors, false, error))
            return false;
    }
    return true;
}

bool run_output_finish(RunOutput *output, int proc, GError **error)
{
    g_autofree void *cursors = NULL;

    output->interruptions = interrupt_count();
    g_hash_table_steal_extended(output->followed, GINT_TO_POINTER(proc), NULL, &cursors);
    return print_job(output, proc, cursors ? cursors : &(Cursors){0}, true, error);
}

void run_output_end_line(RunOutput *output)
{
    end_line(output, output->last_stream);
}
