/* kuntur tail: the end of what a running job has printed, read from its machine. */
#include "classad/eval.h"
#include "cli/this_pool.h"
#include "client/client.h"
#include "job/attr.h"

#include <stdio.h>
#include <unistd.h>

enum { FLAG_FOLLOW = 1, FLAG_STDERR, FLAG_NO_STDOUT, FLAG_MAX_BYTES, FLAG_AUTO_RETRY };

static const Flag flags[] = {
    {FLAG_FOLLOW, "f|ollow", NULL, "go on printing until the job stops running"},
    {FLAG_STDERR, "stde|rr", NULL, "its standard error too"},
    {FLAG_NO_STDOUT, "no-s|tdout", NULL, "not its standard output"},
    {FLAG_MAX_BYTES, "m|axbytes", "COUNT", "begin this far from the end of each; 1024 by default"},
    {FLAG_AUTO_RETRY, "a|uto-retry", NULL, "wait for the job to start"},
    {0},
};

enum { PIECE = 256 * 1024, POLL_MICROSECONDS = 250000 };

typedef struct {
    JobId job; /* its cluster is 0 until it is named */
    bool wants[STDERR_FILENO + 1];
    int64_t offsets[STDERR_FILENO + 1];
    int64_t max_bytes;
    bool follows;
    bool waits;
} Tail;

static bool take(Tail *tail, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_MAX_BYTES:
        return arg_int(arg, 0, 1, &tail->max_bytes, error);
    case ARG_WORD:
        if (tail->job.cluster)
            return fail(error, "only a job's standard output and error can be read, not \"%s\"", arg->text);
        return job_id_parse(arg->text, &tail->job) || fail(error, "\"%s\" is not a job; write CLUSTER.PROC", arg->text);
    default:
        tail->follows |= arg->id == FLAG_FOLLOW;
        tail->waits |= arg->id == FLAG_AUTO_RETRY;
        tail->wants[STDERR_FILENO] |= arg->id == FLAG_STDERR;
        tail->wants[STDOUT_FILENO] &= arg->id != FLAG_NO_STDOUT;
        return true;
    }
}

static bool read_request(Tail *tail, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!take(tail, &arg, error))
            return false;
    }
    tail->job.proc = MAX(tail->job.proc, 0);
    tail->offsets[STDOUT_FILENO] = tail->offsets[STDERR_FILENO] = -tail->max_bytes;
    if (!tail->wants[STDOUT_FILENO] && !tail->wants[STDERR_FILENO])
        return fail(error, "-no-stdout leaves nothing to read; add -stderr");
    return tail->job.cluster || fail(error, "name the job: CLUSTER.PROC");
}

typedef enum { STAGE_GONE, STAGE_AT_REST, STAGE_WAITING, STAGE_EXECUTING } Stage;

/* A job counts as running while its input is still on the way, before it has any output. */
static void note_stage(const Ad *job, void *stage)
{
    int64_t status = ad_get_int(job, ATTR(JobStatus), 0);
    bool has_begun =
        ad_get_int(job, ATTR(JobCurrentStartExecutingDate), 0) >= ad_get_int(job, ATTR(JobCurrentStartDate), 1);

    if (status == JOB_RUNNING || status == JOB_SUSPENDED)
        *(Stage *)stage = has_begun ? STAGE_EXECUTING : STAGE_WAITING;
    else
        *(Stage *)stage = status == JOB_IDLE ? STAGE_WAITING : STAGE_AT_REST;
}

static bool find_stage(Client *client, JobId job, Stage *stage, GError **error)
{
    g_autoptr(GArray) ids = ids_of_one(job);

    *stage = STAGE_GONE;
    return client_query(client, &(Query){TABLE_QUEUE, .selection.ids = ids}, note_stage, stage, error);
}

static bool await_execution(Client *client, const Tail *tail, GError **error)
{
    for (Stage stage; find_stage(client, tail->job, &stage, error); g_usleep(POLL_MICROSECONDS)) {
        if (stage == STAGE_EXECUTING)
            return true;
        if (stage == STAGE_GONE)
            return fail(error, "No such job: %d.%d", tail->job.cluster, tail->job.proc);
        if (stage == STAGE_AT_REST || !tail->waits)
            return fail(error, "job %d.%d is not running%s", tail->job.cluster, tail->job.proc,
                        stage == STAGE_WAITING ? "; -auto-retry waits until it is" : "");
    }
    return false;
}

/* Prints up to `limit` bytes, and adds their number to *count. */
static bool print_stream(Client *client, Tail *tail, int stream, int64_t limit, int64_t *count, GError **error)
{
    for (size_t length = 1; limit && length; limit -= (int64_t)length, *count += (int64_t)length) {
        g_autoptr(GBytes) piece =
            client_tail(client, tail->job, stream, &tail->offsets[stream], MIN(limit, PIECE), error);
        if (!piece)
            return false;
        const void *bytes = g_bytes_get_data(piece, &length);
        if (length)
            fwrite(bytes, 1, length, stdout);
    }
    return fflush(stdout) == 0 || fail_errno(error, "cannot write the output");
}

static bool print_streams(Client *client, Tail *tail, int64_t limit, int64_t *count, GError **error)
{
    *count = 0;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        if (tail->wants[stream] && !print_stream(client, tail, stream, limit, count, error))
            return false;
    }
    return true;
}

/* The worker knows that a run is over a little before the server does. */
static bool stops_soon(JobId job)
{
    enum { LOOKS = 20 };
    g_autoptr(Client) client = client_connect(NULL);
    Stage stage;

    for (int i = 0; i < LOOKS && client && find_stage(client, job, &stage, NULL); i++, g_usleep(POLL_MICROSECONDS)) {
        if (stage != STAGE_EXECUTING)
            return true;
    }
    return false;
}

static bool follow(Client *client, Tail *tail, GError **error)
{
    for (int64_t count; print_streams(client, tail, PIECE, &count, error);) {
        if (count < PIECE)
            g_usleep(POLL_MICROSECONDS);
    }
    if (ferror(stdout) || !stops_soon(tail->job))
        return false;
    g_clear_error(error);
    return true;
}

static int run(Args *args, GError **error)
{
    Tail tail = {.wants[STDOUT_FILENO] = true, .max_bytes = 1024};
    g_autoptr(Client) client = read_request(&tail, args, error) ? client_connect(error) : NULL;

    if (!client || !await_execution(client, &tail, error) ||
        !print_streams(client, &tail, tail.max_bytes, &(int64_t){0}, error))
        return EXIT_FAILURE;
    return !tail.follows || follow(client, &tail, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_tail = {
    .name = "tail",
    .usage = "[FLAGS] CLUSTER.PROC",
    .summary = "Print the end of a running job's output",
    .examples = "kuntur tail -follow 12.0\n"
                "kuntur tail -no-stdout -stderr -maxbytes 10000 12.0",
    .details =
        "It is read on the job's machine, so it can be seen before it is sent back. What a job prints in its last\n"
        "moment may be only in its output file.",
    .flags = {flags, this_pool_flags},
    .run = run,
};
