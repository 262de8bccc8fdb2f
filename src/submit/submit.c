/* Reads a description, and at each queue statement makes a job for every step of every item. */
#include "submit/submit.h"
#include "config/reader.h"
#include "submit/builder.h"
#include "submit/iteration.h"
#include "submit/unused.h"

/* The variables that number a job, in text that is rewritten in place. */
typedef struct {
    char process[16];
    char step[16];
    char row[16];
    char job_id[32];
} Counters;

typedef struct {
    const SubmitOptions *options;
    const Config *config;
    const JobSink *sink;
    GPtrArray *warnings;
    MacroTable *built_in; /* a description may take any of these names for its own use */
    MacroTable *macros;
    Builder *builder;
    Counters counters;
    const char *source;       /* the description's name in messages */
    const char *command_line; /* the queue statement among the appended lines, if any */
    unsigned statements;
    int cluster; /* 0 until the sink has begun */
    int jobs;
} Submission;

static void submission_clear(Submission *submission)
{
    builder_free(submission->builder);
    macro_table_free(submission->macros);
    macro_table_free(submission->built_in);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Submission, submission_clear)

static bool define(Submission *submission, const char *name, const char *value, GError **error)
{
    return macro_set(submission->built_in, name, value, &(Origin){"built-in macro", 0}, error);
}

static bool define_times(Submission *submission, GError **error)
{
    static const char *const formats[][2] = {{"SUBMIT_TIME", "%s"}, {"Year", "%Y"}, {"Month", "%m"}, {"Day", "%d"}};
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = g_date_time_format(now, formats[i][1]);
        if (!define(submission, formats[i][0], text, error))
            return false;
    }
    return true;
}

/* As in HTCondor, a description sees only these settings: an unset $(LOG) or $(START) must stay empty. */
static bool define_platform(Submission *submission, GError **error)
{
    static const char *const names[] = {"ARCH", "OPSYS", "OPSYSANDVER", "OPSYSMAJORVER", "OPSYSVER"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *value = config_expand(submission->config, names[i], NULL, NULL);
        if (value && !define(submission, names[i], value, error))
            return false;
    }
    return define(submission, "IsLinux", "1", error) && define(submission, "IsWindows", "0", error);
}

/* Returns the end. With snprintf the counters would take a tenth of a large submission's time. */
static char *write_count(char *text, unsigned count)
{
    if (count > 9)
        text = write_count(text, count / 10);
    *text++ = (char)('0' + count % 10);
    *text = '\0';
    return text;
}

static void set_counters(Submission *submission, guint row, int step)
{
    Counters *counters = &submission->counters;

    write_count(counters->process, submission->jobs);
    write_count(counters->step, step);
    write_count(counters->row, row);
    write_count(stpcpy(write_count(counters->job_id, submission->cluster), "."), submission->jobs);
}

static bool define_built_ins(Submission *submission, GError **error)
{
    const Counters *counters = &submission->counters;
    const char *const live[][2] = {
        {"Process", counters->process},
        {"ProcId", counters->process},
        {"Step", counters->step},
        {"Row", counters->row},
        {"ItemIndex", counters->row},
        {"JobId", counters->job_id},
        {"Cluster", "0"},
        {"ClusterId", "0"},
        {"JobListId", "0"},
    };
    const char *path = submission->options->path;

    set_counters(submission, 0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(live); i++)
        macro_set_live(submission->built_in, name_intern(live[i][0]), live[i][1]);
    return define(submission, "SUBMIT_FILE", g_str_equal(path, "-") ? "" : path, error) &&
           define_times(submission, error) && define_platform(submission, error);
}

/* Once the cluster has its number, what refers to that alone no longer varies. */
static bool begin_cluster(Submission *submission, GError **error)
{
    static const char *const names[] = {"Cluster", "ClusterId", "JobListId"};

    if (!builder_rehearse(submission->builder, error) ||
        !submission->sink->begin(submission->sink->data, &submission->cluster, error))
        return false;

    g_autofree char *number = g_strdup_printf("%d", submission->cluster);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        macro_set_live(submission->built_in, name_intern(names[i]), NULL);
        if (!define(submission, names[i], number, error))
            return false;
    }
    return true;
}

static bool add_job(Submission *submission, guint row, int step, GError **error)
{
    if (!submission->cluster) {
        set_counters(submission, row, step);
        if (!begin_cluster(submission, error))
            return false;
    }
    set_counters(submission, row, step);
    macro_table_meter(submission->macros, true);

    g_autoptr(Ad) job = builder_job(submission->builder, (JobId){submission->cluster, submission->jobs}, error);
    submission->jobs++;
    return job && submission->sink->add(submission->sink->data, job, error);
}

static bool add_jobs(Submission *submission, Iteration *iteration, const Origin *origin, GError **error)
{
    int64_t limit = MIN(config_int(submission->config, "MAX_JOBS_PER_SUBMISSION"), INT32_MAX);
    int64_t total = submission->jobs + iteration_size(iteration);

    if (total > limit) {
        return fail_at(error, origin,
                       "this makes %" G_GINT64_FORMAT " jobs, and MAX_JOBS_PER_SUBMISSION is %" G_GINT64_FORMAT
                       "; split the submission, or raise the setting",
                       total, limit);
    }
    builder_start(submission->builder, origin);
    for (guint row; iteration_next_row(iteration, &row);) {
        for (int step = 0; step < iteration_steps(iteration); step++) {
            if (!add_job(submission, row, step, error))
                return false;
        }
    }
    return true;
}

static bool read_lines(Submission *submission, const char *const *lines, const char *source, GError **error)
{
    for (const char *const *line = lines; line && *line; line++) {
        if (*line == submission->command_line)
            continue;
        g_autoptr(MacroReader) reader =
            macro_reader_new(submission->macros, DIALECT_SUBMIT, *line, source, submission->warnings, error);
        if (!reader || !macro_reader_finish(reader, error))
            return false;
    }
    return true;
}

static bool obey_queue(Submission *submission, MacroReader *reader, const Statement *statement, GError **error)
{
    if (submission->statements++ && config_bool(submission->config, "SUBMIT_PREVENT_MULTI_QUEUE")) {
        return fail_at(error, &statement->origin,
                       "SUBMIT_PREVENT_MULTI_QUEUE forbids a second queue statement; list the jobs in one, with "
                       "`queue NAMES from FILE`");
    }
    if (!read_lines(submission, submission->options->appended, "-append", error))
        return false;

    g_autoptr(Iteration) iteration = iteration_read(statement, reader, submission->macros, submission->warnings, error);
    return iteration && add_jobs(submission, iteration, &statement->origin, error);
}

static bool refuse_statement(const Statement *statement, GError **error)
{
    bool was_pasted = strstr(statement->text, "\u00a0");

    return fail_at(error, &statement->origin, "\"%.80s\" is neither `name = value` nor a queue statement%s",
                   statement->text, was_pasted ? "; replace its no-break spaces with plain ones" : "");
}

/* Takes over the reader, which is NULL after an error. */
static bool obey_statements(Submission *submission, MacroReader *opened, bool may_queue, GError **error)
{
    g_autoptr(MacroReader) reader = opened;
    GError *mistake = NULL;

    if (!reader)
        return false;
    for (Statement statement; macro_reader_next(reader, &statement, &mistake);) {
        if (!queue_arguments(statement.text))
            return refuse_statement(&statement, error);
        if (!may_queue)
            return fail_at(error, &statement.origin, "the command line has a queue statement too; remove one of them");
        if (!obey_queue(submission, reader, &statement, error))
            return false;
    }
    if (mistake)
        g_propagate_error(error, mistake);
    return !mistake;
}

static bool obey_text(Submission *submission, const char *text, const char *source, GError **error)
{
    MacroReader *reader =
        macro_reader_new(submission->macros, DIALECT_SUBMIT, text, source, submission->warnings, error);

    return obey_statements(submission, reader, true, error);
}

static bool find_command_line_queue(Submission *submission, GError **error)
{
    for (const char *const *line = submission->options->appended; line && *line; line++) {
        if (!queue_arguments(*line))
            continue;
        if (submission->command_line)
            return fail(error, "the command line has two queue statements; remove one of them");
        submission->command_line = *line;
    }
    return true;
}

static bool read_description(Submission *submission, GError **error)
{
    const SubmitOptions *options = submission->options;

    if (!find_command_line_queue(submission, error) || !read_lines(submission, options->preset, "command line", error))
        return false;

    MacroReader *reader = options->text ? macro_reader_new(submission->macros, DIALECT_SUBMIT, options->text,
                                                           options->path, submission->warnings, error)
                                        : macro_reader_open(submission->macros, DIALECT_SUBMIT, options->path,
                                                            submission->warnings, error);
    if (!obey_statements(submission, reader, !submission->command_line, error))
        return false;
    if (submission->command_line)
        return obey_text(submission, submission->command_line, "-queue", error);
    if (submission->statements)
        return true;
    if (!obey_queue(submission, NULL, &(Statement){"queue", {submission->source, 0}}, error))
        return false;
    if (!options->text)
        g_ptr_array_add(submission->warnings,
                        g_strdup_printf("%s has no queue statement, so it stands for one job", submission->source));
    return true;
}

bool submit_jobs(const SubmitOptions *options, const Config *config, const JobSink *sink, GPtrArray *warnings,
                 GError **error)
{
    g_auto(Submission) submission = {.options = options, .config = config, .sink = sink, .warnings = warnings};

    submission.source = g_str_equal(options->path, "-") ? "<stdin>" : options->path;
    submission.built_in = macro_table_new(NULL);
    submission.macros = macro_table_new(submission.built_in);
    submission.builder = builder_new(submission.macros, options, config, warnings);
    if (!define_built_ins(&submission, error) || !read_description(&submission, error))
        return false;
    if (!submission.jobs)
        g_ptr_array_add(warnings, g_strdup_printf("%s describes no jobs, so none is queued", submission.source));
    else if (!options->allow_unused)
        unused_report(submission.macros, warnings);
    return true;
}
