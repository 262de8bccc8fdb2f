#include "simulate/swf.h"
#include "base/printable.h"
#include "job/attr.h"

#include <math.h>

/* From 0; the format counts them from 1. Each is -1 where it is unknown. */
typedef enum {
    SWF_JOB = 0,
    SWF_SUBMIT_TIME = 1,
    SWF_RUN_TIME = 3,
    SWF_CORES = 4,
    SWF_REQUESTED_CORES = 7,
    SWF_REQUESTED_TIME = 8,
    SWF_REQUESTED_MEMORY = 9, /* KiB for each core */
    SWF_USER = 11,
    SWF_GROUP = 12,
    SWF_EXECUTABLE = 13,
    SWF_QUEUE = 14,
    SWF_PARTITION = 15,
    SWF_FIELD_COUNT = 18,
} SwfField;

/* What a transform can read, to give jobs their groups or limits. */
static const struct {
    SwfField field;
    const char *attribute;
} labels[] = {
    {SWF_GROUP, "SwfGroup"},
    {SWF_EXECUTABLE, "SwfExecutable"},
    {SWF_QUEUE, "SwfQueue"},
    {SWF_PARTITION, "SwfPartition"},
};

/* For a trace that does not say when it began: the first second of 2000. */
static const double default_epoch = 946684800;

typedef struct {
    Workload *workload;
    Name labels[G_N_ELEMENTS(labels)]; /* without a key if nothing reads it */
} SwfReader;

static const char *skip_blanks(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

static bool ends_field(char next)
{
    return !next || g_ascii_isspace(next);
}

/* Nearly all are short integers, and strtod would take a fifth of a whole replay's time to read them. */
static bool read_number(const char **text, double *number)
{
    const char *digits = *text + (**text == '-'), *next = digits;
    char *end;

    for (*number = 0; g_ascii_isdigit(*next); next++)
        *number = *number * 10 + (*next - '0');
    if (next > digits && ends_field(*next)) {
        *number = digits > *text ? -*number : *number;
    } else {
        *number = g_ascii_strtod(*text, &end);
        next = end;
    }
    if (next == *text || !ends_field(*next) || !(fabs(*number) <= WORKLOAD_LARGEST))
        return false;
    *text = next;
    return true;
}

static bool refuse_number(const char *what, const char *text, GError **error)
{
    g_autofree char *word = g_strndup(text, strcspn(text, " \t"));
    g_autoptr(GString) shown = g_string_new(NULL);

    printable_append(shown, word, 40);
    return fail(error, "%s is \"%s\"; write a number up to %g, or -1 if it is unknown", what, shown->str,
                WORKLOAD_LARGEST);
}

/* Sets the value if the comment is "name: value" and that is known. */
static bool read_header(const char *comment, const char *name, double *value, GError **error)
{
    double number;

    if (g_ascii_strncasecmp(comment, name, strlen(name)) != 0 || *skip_blanks(comment + strlen(name)) != ':')
        return true;

    const char *text = skip_blanks(strchr(comment, ':') + 1);
    if (!*text)
        return true;
    if (!read_number(&text, &number))
        return refuse_number(name, text, error);
    *value = number > 0 ? number : *value;
    return true;
}

static bool read_comment(Workload *workload, const char *comment, GError **error)
{
    double cores = (double)workload->cores;

    if (!read_header(comment, "MaxProcs", &cores, error))
        return false;
    workload->cores = (int64_t)cores;
    return read_header(comment, "UnixStartTime", &workload->epoch, error);
}

static bool read_fields(const char *line, double fields[SWF_FIELD_COUNT], GError **error)
{
    int count = 0;

    for (double number; *line && *line != ';'; line = skip_blanks(line), count++) {
        if (!read_number(&line, &number)) {
            g_autofree char *what = g_strdup_printf("field %d", count + 1);
            return refuse_number(what, line, error);
        }
        if (count < SWF_FIELD_COUNT)
            fields[count] = number;
    }
    if (count != SWF_FIELD_COUNT)
        return fail(error, "a job has %d fields, and this line has %d; write -1 for each that is unknown",
                    SWF_FIELD_COUNT, count);
    if (fields[SWF_JOB] != floor(fields[SWF_JOB]) || fields[SWF_USER] != floor(fields[SWF_USER]))
        return fail(error, "the job's number and its user's, fields 1 and 12, must be whole numbers");
    return true;
}

/* The scheduler that made the trace let some jobs outrun their requests, so each states at least what it took. */
static Ad *describe_job(const SwfReader *reader, const double *fields, double cores, const char *user)
{
    Ad *ad = ad_new(NULL);
    double memory = fmin(ceil(fields[SWF_REQUESTED_MEMORY] * cores / 1024), WORKLOAD_LARGEST);

    ad_set_string(ad, ATTR(Owner), user);
    ad_set_int(ad, ATTR(RequestCpus), (int64_t)ceil(cores));
    if (memory > 0)
        ad_set_int(ad, ATTR(RequestMemory), (int64_t)memory);
    if (fields[SWF_REQUESTED_TIME] > 0)
        ad_set_int(ad, ATTR(AllowedExecuteDuration),
                   (int64_t)ceil(fmax(fields[SWF_REQUESTED_TIME], fields[SWF_RUN_TIME])));
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (reader->labels[i].key && fields[labels[i].field] >= 0)
            ad_set_int(ad, reader->labels[i], (int64_t)fields[labels[i].field]);
    }
    return ad;
}

static bool read_job(const SwfReader *reader, const char *line, GError **error)
{
    double fields[SWF_FIELD_COUNT] = {0};
    char user[24];

    if (!read_fields(line, fields, error))
        return false;

    double cores = fields[SWF_CORES] < 0 ? fields[SWF_REQUESTED_CORES] : fields[SWF_CORES];
    if (fields[SWF_RUN_TIME] <= 0 || cores <= 0 || fields[SWF_SUBMIT_TIME] < 0) {
        reader->workload->skipped++;
        return true;
    }
    g_snprintf(user, sizeof user, "%" G_GINT64_FORMAT, (int64_t)fields[SWF_USER]);

    g_autoptr(Ad) ad = describe_job(reader, fields, cores, user);
    WorkloadJob job = {(int64_t)fields[SWF_JOB], -1, 0, fields[SWF_SUBMIT_TIME], fields[SWF_RUN_TIME], ad};
    workload_add(reader->workload, job, user);
    return true;
}

bool swf_read(TraceFile *file, const NameSet *wanted, Workload *workload, GError **error)
{
    SwfReader reader = {.workload = workload};

    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (name_set_has(wanted, name_intern(labels[i].attribute)))
            reader.labels[i] = name_intern(labels[i].attribute);
    }
    workload->epoch = default_epoch;
    while (trace_file_skip_blanks(file) != EOF) {
        Origin origin = trace_file_origin(file);
        const char *line = trace_file_line(file)->str;
        if (!(*line == ';' ? read_comment(workload, skip_blanks(line + 1), error) : read_job(&reader, line, error)))
            return error_locate(error, &origin);
    }
    return true;
}
