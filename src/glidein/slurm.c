#include "glidein/slurm.h"
#include "base/word_list.h"

#include <unistd.h>

/* sbatch's options */

typedef struct {
    const char *name;
    char letter;
    bool is_refused; /* or else overridden */
    const char *because;
} Option;

static const char ONE_WORKER[] = "a glide-in is one worker on one node";
static const char ONE_JOB[] = "a glide-in must be one job that the server can follow";
static const char ONE_MEMORY[] = "--memory sets the memory";

static const Option RESERVED[] = {
    {"cpus-per-task", 'c', false, "--cpus sets that"},
    {"mem", 0, false, ONE_MEMORY},
    {"time", 't', false, "--time before the -- sets that"},
    {"job-name", 'J', false, "the server finds its allocations by their names"},
    {"nodes", 'N', false, ONE_WORKER},
    {"ntasks", 'n', false, ONE_WORKER},
    {"requeue", 0, false, "the server asks for a new allocation instead"},
    {"mem-per-cpu", 0, true, ONE_MEMORY},
    {"mem-per-gpu", 0, true, ONE_MEMORY},
    {"array", 'a', true, ONE_JOB},
    {"clusters", 'M', true, ONE_JOB},
    {"quiet", 'Q', true, ONE_JOB},
    {"test-only", 0, true, ONE_JOB},
    {"wait", 'W', true, ONE_JOB},
    {"wrap", 0, true, ONE_JOB},
};

/* If the word is the option, what it has of the value, which is empty if that is the next word; else NULL. sbatch takes
 * any start of a name for it. */
static const char *match_option(const char *word, const char *name, char letter)
{
    size_t end = strcspn(word, "=");

    if (letter && word[0] == '-' && word[1] == letter)
        return word + 2;
    if (!g_str_has_prefix(word, "--") || end == 2 || strncmp(word + 2, name, end - 2) != 0)
        return NULL;
    return word + end + (word[end] == '=');
}

static const Option *find_reserved(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RESERVED); i++) {
        if (match_option(word, RESERVED[i].name, RESERVED[i].letter))
            return &RESERVED[i];
    }
    return NULL;
}

/* sbatch would take such a word for the script or for the start of a second job, and miss the job's name. */
static bool ends_options(const char *word, const char *before)
{
    bool may_be_value = g_str_has_prefix(before, "--") ? !strchr(before, '=') : before[0] == '-' && strlen(before) == 2;

    return g_str_equal(word, "--") || g_str_equal(word, ":") || ((word[0] != '-' || !word[1]) && !may_be_value);
}

bool slurm_check_arguments(const GlideinKind *kind, GStrvBuilder *warnings, GError **error)
{
    for (char **word = kind->arguments; *word; word++) {
        const Option *option = find_reserved(*word);
        if (ends_options(*word, word == kind->arguments ? "" : word[-1]))
            return fail(error, "\"%.80s\" is no option of sbatch; give options such as --partition=short after a --",
                        *word);
        if (option && option->is_refused)
            return fail(error, "%s; leave out sbatch's --%s", option->because, option->name);
        if (option)
            word_list_add(warnings, "sbatch's --%s has no effect: %s", option->name, option->because);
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

/* Sites have other resources with names such as gpumem. */
static bool is_gpu_resource(const char *item)
{
    return g_str_equal(item, "gpu") || g_str_has_prefix(item, "gpu:");
}

/* In a list such as "a100:2,v100:1", or in one of generic resources, "gpu:a100:2,bandwidth:1". A missing count is 1. */
static int64_t count_gpus(const char *list, bool is_generic)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    int64_t total = 0;

    for (char **item = items; *item; item++) {
        const char *colon = strrchr(*item, ':');
        int64_t count = 1;
        g_ascii_string_to_signed(colon ? colon + 1 : *item, 10, 0, G_MAXUINT16, &count, NULL);
        total += !is_generic || is_gpu_resource(*item) ? count : 0;
    }
    return total;
}

int64_t slurm_gpus_asked(const GlideinKind *kind)
{
    static const struct {
        const char *name;
        char letter;
        bool is_generic;
    } options[] = {{"gpus", 'G', false}, {"gpus-per-node", 0, false}, {"gpus-per-task", 0, false}, {"gres", 0, true}};
    int64_t gpus = 0;

    for (char **word = kind->arguments; *word; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
            const char *value = match_option(*word, options[i].name, options[i].letter);
            if (value && (*value || word[1]))
                gpus = MAX(gpus, count_gpus(*value ? value : word[1], options[i].is_generic));
        }
    }
    return gpus;
}

/* Commands */

/* Of two values for one option sbatch takes the later, so the kind's own come between the defaults and the rules. */
GStrv slurm_submit_command(const GlideinKind *kind, const char *name, const char *folder)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, "sbatch");
    word_list_add(words, "--job-name=%s", name); /* even if a stray word should end the options */
    word_list_add(words, "--chdir=%s", folder);
    g_strv_builder_add(words, "--output=/dev/null");
    g_strv_builder_addv(words, (const char **)kind->arguments);
    g_strv_builder_add_many(words, "--nodes=1", "--ntasks=1", "--no-requeue", "--parsable", NULL);
    word_list_add(words, "--job-name=%s", name);
    word_list_add(words, "--cpus-per-task=%" G_GINT64_FORMAT, kind->cpus);
    word_list_add(words, "--mem=%" G_GINT64_FORMAT "M", kind->memory);
    word_list_add(words, "--time=%" G_GINT64_FORMAT, (kind->time + 59) / 60);
    return g_strv_builder_end(words);
}

/* Slurm shows a job for some minutes after its end, which tells how it ended. */
GStrv slurm_list_command(void)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "squeue", "--noheader", "--all", "--states=all", "--format=%i|%T|%j|%r", NULL);
    word_list_add(words, "--user=%u", getuid());
    return g_strv_builder_end(words);
}

GStrv slurm_cancel_command(const GArray *ids, bool only_if_pending)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add_many(words, "scancel", only_if_pending ? "--state=PENDING" : NULL, NULL);
    for (guint i = 0; i < ids->len; i++)
        word_list_add(words, "%" G_GINT64_FORMAT, g_array_index(ids, int64_t, i));
    return g_strv_builder_end(words);
}

static bool is_unwanted(const char *variable)
{
    static const char *const prefixes[] = {"SQUEUE_",          "SCANCEL_",       "SBATCH_ARRAY_INX=", "SBATCH_WAIT=",
                                           "SBATCH_CLUSTERS=", "SLURM_JOB_",     "SLURM_GPUS",        "SLURM_MEM_",
                                           "KUNTUR_TOKEN",     "KUNTUR_ANNOUNCE"};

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
