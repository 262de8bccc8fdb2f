#include "glidein/slurm.h"

#include <unistd.h>

/* sbatch's options */

typedef struct {
    const char *name;
    char letter;
    const char *instead; /* NULL if it is refused */
} Option;

static const Option RESERVED[] = {
    {"cpus-per-task", 'c', "--cpus sets that"},
    {"mem", 0, "--memory sets that"},
    {"time", 't', "--time before the -- sets that"},
    {"job-name", 'J', "the server finds its allocations by their names"},
    {"nodes", 'N', "a glide-in is one worker on one node"},
    {"ntasks", 'n', "a glide-in is one worker on one node"},
    {"requeue", 0, "the server asks for a new allocation instead"},
    {"array", 'a', NULL},
    {"clusters", 'M', NULL},
    {"quiet", 'Q', NULL},
    {"test-only", 0, NULL},
    {"wait", 'W', NULL},
    {"wrap", 0, NULL},
};

/* If the word is the option, what it has of the value, which is empty if that is the next word; else NULL. */
static const char *match_option(const char *word, const char *name, char letter)
{
    if (letter && word[0] == '-' && word[1] == letter)
        return word + 2;
    if (!g_str_has_prefix(word, "--") || !g_str_has_prefix(word + 2, name))
        return NULL;

    const char *rest = word + 2 + strlen(name);
    if (*rest == '=')
        return rest + 1;
    return *rest ? NULL : rest;
}

static const Option *find_reserved(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RESERVED); i++) {
        if (match_option(word, RESERVED[i].name, RESERVED[i].letter))
            return &RESERVED[i];
    }
    return NULL;
}

bool slurm_check_arguments(const GlideinKind *kind, GStrvBuilder *warnings, GError **error)
{
    if (kind->arguments[0] && kind->arguments[0][0] != '-')
        return fail(error, "\"%s\" is no option of sbatch; give options such as --partition=short after a --",
                    kind->arguments[0]);
    for (char **word = kind->arguments; *word; word++) {
        const Option *option = find_reserved(*word);
        if (option && !option->instead)
            return fail(error, "a glide-in must be one job that the server can follow; leave out sbatch's --%s",
                        option->name);
        if (!option)
            continue;
        g_autofree char *warning = g_strdup_printf("sbatch's --%s has no effect: %s", option->name, option->instead);
        g_strv_builder_add(warnings, warning);
    }
    return true;
}

bool slurm_names_output(const GlideinKind *kind)
{
    for (char **word = kind->arguments; *word; word++) {
        if (match_option(*word, "output", 'o'))
            return true;
    }
    return false;
}

/* In a list such as "a100:2,v100:1", or with a prefix "gpu:a100:2,bandwidth:1". A missing count is 1. */
static int64_t count_gpus(const char *list, const char *prefix)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    int64_t total = 0;

    for (char **item = items; *item; item++) {
        const char *colon = strrchr(*item, ':');
        int64_t count = 1;
        g_ascii_string_to_signed(colon ? colon + 1 : *item, 10, 0, G_MAXUINT16, &count, NULL);
        total += g_str_has_prefix(*item, prefix) ? count : 0;
    }
    return total;
}

int64_t slurm_gpus_asked(const GlideinKind *kind)
{
    static const struct {
        const char *name, *prefix;
        char letter;
    } options[] = {{"gpus", "", 'G'}, {"gpus-per-node", "", 0}, {"gpus-per-task", "", 0}, {"gres", "gpu", 0}};
    int64_t gpus = 0;

    for (char **word = kind->arguments; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
            const char *value = match_option(*word, options[i].name, options[i].letter);
            if (value && (*value || word[1]))
                gpus = MAX(gpus, count_gpus(*value ? value : word[1], options[i].prefix));
        }
    }
    return gpus;
}

/* Commands */

G_GNUC_PRINTF(2, 3)
static void add_word(GStrvBuilder *words, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(words, word);
}

/* Of two values for one option sbatch takes the later, so the kind's own come between the defaults and the rules. */
GStrv slurm_submit_command(const GlideinKind *kind, const char *name, const char *folder)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, "sbatch");
    add_word(words, "--chdir=%s", folder);
    g_strv_builder_add(words, "--output=/dev/null");
    g_strv_builder_addv(words, (const char **)kind->arguments);
    g_strv_builder_add_many(words, "--nodes=1", "--ntasks=1", "--no-requeue", "--parsable", NULL);
    add_word(words, "--job-name=%s", name);
    add_word(words, "--cpus-per-task=%" G_GINT64_FORMAT, kind->cpus);
    add_word(words, "--mem=%" G_GINT64_FORMAT "M", kind->memory);
    add_word(words, "--time=%" G_GINT64_FORMAT, (kind->time + 59) / 60);
    return g_strv_builder_end(words);
}

/* Slurm shows a job for some minutes after its end, which tells how it ended. */
GStrv slurm_list_command(void)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "squeue", "--noheader", "--all", "--states=all", "--format=%i|%T|%j|%r", NULL);
    add_word(words, "--user=%u", getuid());
    return g_strv_builder_end(words);
}

GStrv slurm_cancel_command(const GArray *ids, bool only_if_pending)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "scancel", only_if_pending ? "--state=PENDING" : NULL, NULL);
    for (guint i = 0; i < ids->len; i++)
        add_word(words, "%" G_GINT64_FORMAT, g_array_index(ids, int64_t, i));
    return g_strv_builder_end(words);
}

static bool is_unwanted(const char *variable)
{
    static const char *const prefixes[] = {
        "SQUEUE_",    "SCANCEL_",   "SBATCH_ARRAY_INX=", "SBATCH_WAIT=",   "SLURM_JOB_",
        "SLURM_GPUS", "SLURM_MEM_", "KUNTUR_TOKEN",      "KUNTUR_ANNOUNCE"};

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(variable, prefixes[i]))
            return true;
    }
    return false;
}

/* The worker runs in another folder. */
static GStrv with_absolute_path(GStrv environment, const char *variable)
{
    const char *path = g_getenv(variable);

    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return environment;

    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_environ_setenv(environment, variable, absolute, TRUE);
}

GStrv slurm_environment(void)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

    for (char **variable = environ; *variable; variable++) {
        if (!is_unwanted(*variable))
            g_strv_builder_add(kept, *variable);
    }
    return with_absolute_path(with_absolute_path(g_strv_builder_end(kept), "KUNTUR_CONFIG"), "CONDOR_CONFIG");
}

/* Output */

/* A site's filter may print lines of its own, and a federation adds ";cluster". */
int64_t slurm_read_id(const char *output)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    int64_t id = 0;

    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, ";")] = '\0';
        g_ascii_string_to_signed(g_strstrip(*line), 10, 1, INT64_MAX, &id, NULL);
    }
    return id;
}

bool slurm_is_unsure(const char *complaint)
{
    return strstr(complaint, "timed out") || strstr(complaint, "Zero Bytes") || strstr(complaint, "Connection reset");
}

/* A state that is not listed, such as SUSPENDED or one of a later release, still holds its place. */
static SlurmPhase read_phase(const char *state)
{
    static const struct {
        const char *state;
        SlurmPhase phase;
    } phases[] = {
        {"PENDING", SLURM_PENDING},      {"CONFIGURING", SLURM_PENDING},  {"REQUEUED", SLURM_PENDING},
        {"REQUEUE_FED", SLURM_PENDING},  {"REQUEUE_HOLD", SLURM_PENDING}, {"RESV_DEL_HOLD", SLURM_PENDING},
        {"SPECIAL_EXIT", SLURM_PENDING}, {"COMPLETING", SLURM_ENDING},    {"STAGE_OUT", SLURM_ENDING},
        {"COMPLETED", SLURM_OVER},       {"CANCELLED", SLURM_OVER},       {"TIMEOUT", SLURM_OVER},
        {"PREEMPTED", SLURM_OVER},       {"DEADLINE", SLURM_OVER},        {"REVOKED", SLURM_OVER},
        {"FAILED", SLURM_FAILED},        {"OUT_OF_MEMORY", SLURM_FAILED}, {"BOOT_FAIL", SLURM_FAILED},
        {"NODE_FAIL", SLURM_CUT_OFF},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(phases); i++) {
        if (g_str_equal(state, phases[i].state))
            return phases[i].phase;
    }
    return SLURM_RUNNING;
}

static void clear_job(void *job)
{
    g_free(((SlurmJob *)job)->name);
    g_free(((SlurmJob *)job)->reason);
}

/* Returns whether the line tells of a job. One of an array, such as 12_3, is no glide-in. */
static bool read_job(const char *line, GArray *jobs)
{
    g_auto(GStrv) fields = g_strsplit(line, "|", 4);
    int64_t id;

    if (g_strv_length(fields) < 4)
        return false;
    if (g_ascii_string_to_signed(g_strstrip(fields[0]), 10, 1, INT64_MAX, &id, NULL)) {
        SlurmJob job = {id, read_phase(fields[1]), g_strdup(fields[2]), g_utf8_make_valid(g_strstrip(fields[3]), -1)};
        g_array_append_val(jobs, job);
    }
    return true;
}

GArray *slurm_read_jobs(const char *output)
{
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(SlurmJob));
    bool is_listing = !output[strspn(output, " \r\n")];

    g_array_set_clear_func(jobs, clear_job);
    for (char **line = lines; *line; line++)
        is_listing |= read_job(*line, jobs);
    return is_listing ? g_steal_pointer(&jobs) : NULL;
}
