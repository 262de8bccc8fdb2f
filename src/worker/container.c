#include "worker/container.h"
#include "base/word_list.h"
#include "job/attr.h"

enum { SHARES_PER_CORE = 100, LEAST_MEMORY_LIMIT = 6 /* MiB; Docker refuses less */ };

typedef struct {
    const Program *program;
    const Ad *job;
    const Ad *slot;
    const Terms *terms;
    const Runtime *runtime;
    const char *image;
    const char *command; /* NULL for the image's own */
    const char *network; /* empty for the runtime's usual one */
    const char *target;  /* the working directory, inside */
    GStrvBuilder *words;
} Wrapping;

static const char *text_in(const Ad *job, const char *attribute)
{
    return ad_get_string(job, name_intern(attribute), "");
}

static bool holds(const Ad *job, const char *attribute)
{
    return ad_get_bool(job, name_intern(attribute), false);
}

bool container_is_wanted(const Ad *job)
{
    return holds(job, "WantContainer") || holds(job, "WantDocker");
}

/* What to run, and with what. */

/* The image's name in a registry; NULL if it is of another kind. */
static const char *registry_name(const Ad *job)
{
    const char *image = text_in(job, "ContainerImage");

    if (!*image)
        image = text_in(job, "DockerImage");
    else if (!g_str_has_prefix(image, "docker://"))
        return NULL;
    return image + (g_str_has_prefix(image, "docker://") ? strlen("docker://") : 0);
}

static const Runtime *choose_runtime(const Runtimes *runtimes, const Ad *job)
{
    bool prefers_engine = *text_in(job, "DockerImage") || !runtimes->apptainer.runs_files;

    if (holds(job, "WantDocker") || (registry_name(job) && runtimes->engine.kind && prefers_engine))
        return &runtimes->engine;
    return &runtimes->apptainer;
}

static char *locate_image(const Runtime *runtime, const Ad *job, const SandboxPlan *plan)
{
    const char *image = text_in(job, "ContainerImage");
    const char *given = text_in(job, "ContainerImageFullPath"); /* of one that travels */
    bool keeps_path = holds(job, "PreserveRelativePaths") && !g_path_is_absolute(given);

    if (registry_name(job))
        return g_strconcat(runtime_is_engine(runtime->kind) ? "" : "docker://", registry_name(job), NULL);
    if (*given && (!plan || keeps_path))
        image = given;
    if (strstr(image, "://") && g_ascii_isalpha(*image))
        return g_strdup(image);
    return g_canonicalize_filename(image, plan ? plan->directory : text_in(job, "Iwd"));
}

/* One that is not transferred is looked for in the image. */
static const char *choose_command(const Program *program, const Ad *job)
{
    const char *command = holds(job, "TransferExecutable") || !ad_lookup(job, ATTR(TransferExecutable))
                              ? program->arguments[0]
                              : ad_get_string(job, ATTR(Cmd), program->arguments[0]);

    return *command ? command : NULL;
}

static bool check(const Wrapping *wrapping, GError **error)
{
    static const char *const networks[] = {"", "host", "none", "bridge", NULL};
    const char *name = registry_name(wrapping->job);

    if (!wrapping->runtime->kind)
        return fail(error, "this machine has no container runtime for the job's image");
    if (name && !g_ascii_isalnum(*name))
        return fail(error, "\"%s\" is not the name of an image, such as debian:12", name);
    if (!g_strv_contains(networks, wrapping->network) &&
        !g_strv_contains((const char *const *)wrapping->terms->networks, wrapping->network))
        return fail(error, "docker_network_type is %s; use host, none, bridge or one of the machine's DOCKER_NETWORKS",
                    wrapping->network);
    if (!g_path_is_absolute(wrapping->target))
        return fail(error, "container_target_dir is %s, which is not an absolute path", wrapping->target);
    return true;
}

/* What the container sees. */

/* All three runtimes read a mount as a line of CSV. */
static char *quote_field(const char *key, const char *path)
{
    GString *field = g_string_append(g_string_new(key), path);

    if (strpbrk(path, ",\"\r\n")) {
        g_string_replace(field, "\"", "\"\"", 0);
        g_string_append_c(g_string_prepend_c(field, '"'), '"');
    }
    return g_string_free(field, FALSE);
}

static void add_mount(const Wrapping *wrapping, const char *outside, const char *inside, const char *options)
{
    g_autofree char *source = quote_field("source=", outside);
    g_autofree char *destination = quote_field("destination=", inside);

    word_list_add(wrapping->words, "--mount=type=bind,%s,%s%s", source, destination, options);
}

static bool is_within(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && (!path[strlen(folder)] || path[strlen(folder)] == '/');
}

/* The machine's own programs would not find their libraries in the image, so the image's stand for them. */
static bool needs_mount(const Wrapping *wrapping)
{
    const char *const places[] = {wrapping->program->scratch, wrapping->program->directory, "/bin", "/sbin", "/usr"};

    if (wrapping->command != wrapping->program->arguments[0] || !g_path_is_absolute(wrapping->command))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (is_within(wrapping->command, places[i]))
            return false;
    }
    return true;
}

/* Each folder keeps its path, so that the job's arguments and variables mean the same inside. */
static void add_mounts(const Wrapping *wrapping)
{
    const Program *program = wrapping->program;

    if (!is_within(program->directory, program->scratch))
        add_mount(wrapping, program->directory, program->directory, "");
    add_mount(wrapping, program->scratch, program->scratch, "");
    if (!g_str_equal(wrapping->target, program->directory))
        add_mount(wrapping, program->directory, wrapping->target, "");
    if (needs_mount(wrapping))
        add_mount(wrapping, wrapping->command, wrapping->command, ",readonly");
}

static bool has_gpus(const Wrapping *wrapping)
{
    return ad_get_int(wrapping->slot, name_intern("GPUs"), 0) > 0;
}

/* With a namespace for processes, Apptainer would report a signal as an exit code. */
static void add_apptainer_options(const Wrapping *wrapping)
{
    const char *home = g_environ_getenv(wrapping->program->environment, "HOME");

    g_strv_builder_add_many(wrapping->words, "--silent", wrapping->command ? "exec" : "run", "--contain", "--ipc",
                            "--cleanenv", "--no-eval", "--no-mount=home,cwd", NULL);
    if (home && g_path_is_absolute(home) && !strchr(home, ':')) /* it takes HOME in no other way */
        word_list_add(wrapping->words, "--home=%s", home);
    word_list_add(wrapping->words, "--workdir=%s/" ATTENDANT_WORK_FOLDER, wrapping->program->scratch);
    word_list_add(wrapping->words, "--pwd=%s", wrapping->target);
    if (wrapping->runtime->unpacks_files && !holds(wrapping->job, "WantSandboxImage"))
        word_list_add(wrapping->words, "--unsquash");
    if (g_str_equal(wrapping->network, "none"))
        g_strv_builder_add_many(wrapping->words, "--net", "--network=none", NULL);
    if (has_gpus(wrapping))
        word_list_add(wrapping->words, "--nv");
}

static void add_engine_gpus(const Wrapping *wrapping)
{
    g_autofree char *list = gpus_devices(wrapping->slot, true);
    g_auto(GStrv) devices = g_strsplit(*list ? list : "all", ",", -1);

    if (wrapping->runtime->kind == RUNTIME_DOCKER) {
        word_list_add(wrapping->words, *list ? "--gpus=\"device=%s\"" : "--gpus=all%s", list);
        return;
    }
    for (char **device = devices; *device; device++)
        word_list_add(wrapping->words, "--device=nvidia.com/gpu=%s", *device);
}

static void add_engine_limits(const Wrapping *wrapping)
{
    const CgroupLimits *limits = &wrapping->program->options.limits;
    int64_t memory = MAX(limits->memory_limit, LEAST_MEMORY_LIMIT);

    if (wrapping->runtime->weighs_cores && limits->cores)
        word_list_add(wrapping->words, "--cpu-shares=%" G_GINT64_FORMAT, limits->cores * SHARES_PER_CORE);
    if (wrapping->runtime->limits_memory && limits->memory_limit) {
        word_list_add(wrapping->words, "--memory=%" G_GINT64_FORMAT "m", memory);
        word_list_add(wrapping->words, "--memory-swap=%" G_GINT64_FORMAT "m", memory); /* with the memory: so none */
    }
}

/* Without an init, the job would be process 1, which ignores the signals that it does not catch. */
static void add_engine_options(Wrapping *wrapping)
{
    g_strv_builder_add_many(wrapping->words, "--init", "--interactive", "--cap-drop=ALL",
                            "--security-opt=no-new-privileges", NULL);
    word_list_add(wrapping->words, "--label=%s", wrapping->terms->runtimes->label);
    word_list_add(wrapping->words, "--workdir=%s", wrapping->target);
    add_engine_limits(wrapping);
    if (*wrapping->network)
        word_list_add(wrapping->words, "--network=%s", wrapping->network);
    if (g_ascii_strcasecmp(text_in(wrapping->job, "DockerPullPolicy"), "always") == 0)
        word_list_add(wrapping->words, "--pull=always");
    if (has_gpus(wrapping))
        add_engine_gpus(wrapping);
    if (wrapping->command && holds(wrapping->job, "DockerOverrideEntrypoint"))
        word_list_add(wrapping->words, "--entrypoint=%s", g_steal_pointer(&wrapping->command));
}

static GStrv wrap_arguments(Wrapping *wrapping)
{
    g_autoptr(GStrvBuilder) words = wrapping->words = g_strv_builder_new();
    const Program *program = wrapping->program;
    g_autofree char *run = g_path_get_basename(program->scratch);

    g_strv_builder_add_many(words, "/proc/self/exe", ATTENDANT_FLAG, NULL);
    word_list_add(wrapping->words, "%d", wrapping->runtime->kind);
    word_list_add(wrapping->words, "%s", program->scratch);
    word_list_add(wrapping->words, "%s-%s", wrapping->terms->runtimes->label, run);
    word_list_add(wrapping->words, "%s", wrapping->runtime->path);
    if (runtime_is_engine(wrapping->runtime->kind)) {
        add_mounts(wrapping);
        add_engine_options(wrapping);
    } else {
        add_apptainer_options(wrapping);
        add_mounts(wrapping);
    }
    g_strv_builder_add_many(words, "--", wrapping->image, wrapping->command, NULL);
    g_strv_builder_addv(words, (const char **)program->arguments + 1);
    return g_strv_builder_end(words);
}

static GStrv wrap_environment(const Wrapping *wrapping)
{
    const Program *program = wrapping->program;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)wrapping->terms->runtimes->environment);
    for (char **variable = program->environment; *variable; variable++)
        word_list_add(builder, JOB_VARIABLE_PREFIX "%s", *variable);
    GStrv environment = g_strv_builder_end(builder);
    environment = g_environ_setenv(environment, "APPTAINER_CACHEDIR", program->scratch, FALSE);
    environment = g_environ_setenv(environment, "APPTAINER_TMPDIR", program->scratch, FALSE);
    if (g_str_equal(program->directory, program->scratch))
        environment = g_environ_setenv(environment, JOB_VARIABLE_PREFIX "_CONDOR_SCRATCH_DIR", wrapping->target, TRUE);

    /* An engine shows only the job's GPUs, and numbers them afresh. */
    const char *devices = g_environ_getenv(program->environment, "CUDA_VISIBLE_DEVICES");
    if (runtime_is_engine(wrapping->runtime->kind) && has_gpus(wrapping) && devices && g_ascii_isdigit(*devices))
        environment = g_environ_unsetenv(environment, JOB_VARIABLE_PREFIX "CUDA_VISIBLE_DEVICES");
    return environment;
}

bool container_wrap(Program *program, const Ad *job, const Ad *slot, const SandboxPlan *plan, const Terms *terms,
                    GError **error)
{
    if (!terms->runtimes)
        return fail(error, "a job of the local or scheduler universe cannot have a container");

    const Runtime *runtime = choose_runtime(terms->runtimes, job);
    g_autofree char *image = locate_image(runtime, job, plan);
    const char *target = text_in(job, "ContainerTargetDir");
    Wrapping wrapping = {program,
                         job,
                         slot,
                         terms,
                         runtime,
                         image,
                         choose_command(program, job),
                         text_in(job, "DockerNetworkType"),
                         .target = *target ? target : program->directory};

    if (!check(&wrapping, error))
        return false;
    GStrv arguments = wrap_arguments(&wrapping);
    GStrv environment = wrap_environment(&wrapping);
    g_strfreev(program->arguments);
    g_strfreev(program->environment);
    program->arguments = arguments;
    program->environment = environment;
    program->options.runtime = runtime->kind;
    if (runtime_is_engine(runtime->kind)) /* the engine has them now, and the attendant must outlive the job */
        program->options.limits = (CgroupLimits){0};
    return true;
}
