#include "worker/runtimes.h"
#include "base/clock.h"
#include "base/log.h"
#include "config/text.h"
#include "proc/scratch.h"
#include "proc/tool.h"

#include <unistd.h>

/* In seconds: for all that is tried of Apptainer, and for each question to an engine. */
enum { APPTAINER_PATIENCE = 20, ENGINE_PATIENCE = 10 };

static GStrv choose_environment(void)
{
    g_autoptr(GRegex) wanted = g_regex_new("^(PATH|HOME|LD_LIBRARY_PATH|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS|"
                                           "(DOCKER|CONTAINERS?|APPTAINER)_\\w+|\\w+_(PROXY|proxy))=",
                                           0, 0, NULL);
    g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();

    for (char **variable = environ; *variable; variable++) {
        if (g_utf8_validate(*variable, -1, NULL) && g_regex_match(wanted, *variable, 0, NULL))
            g_strv_builder_add(chosen, *variable);
    }
    return g_strv_builder_end(chosen);
}

/* NULL if the setting is empty or the program is not there. */
static char *find_program(const Config *config, const char *setting, const char *preset)
{
    g_autofree char *name = config_expand(config, setting, NULL, NULL);
    char *path = name ? g_find_program_in_path(name) : NULL;

    if (name && !path && !g_str_equal(name, preset))
        log_warning("%s names %s, which is no program on this machine", setting, name);
    return path;
}

/* Apptainer. It may be installed and yet unable to start a container, for want of user namespaces or of FUSE. */

typedef struct {
    const char *path;
    const Login *login; /* NULL for the worker's own account */
    GStrv environment;
    double deadline;
} Trial;

static char *ask(const Trial *trial, const char *const *words, GError **error)
{
    return tool_run_as(trial->login, words, trial->environment, MAX(trial->deadline - clock_boot(), 1), error);
}

static bool attempt(const Trial *trial, const char *const *words, GError **error)
{
    g_autofree char *output = ask(trial, words, error);

    return output;
}

/* The trial's image has only mount points, and borrows its shell from the machine. */
static const char *const BORROWED[] = {"/usr", "/bin", "/lib", "/lib64"};

/* The trial tells of any that is missing. */
static void make_image(void *image)
{
    static const char *const folders[] = {"dev", "proc", "sys", "etc", "tmp", "var/tmp", "usr", "bin", "lib", "lib64"};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(image, folders[i], NULL);
        g_mkdir_with_parents(path, 0755);
    }
}

static bool runs_image(const Trial *trial, const char *image, bool unpacks, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, trial->path, "--silent", "exec", "--contain", "--ipc", "--cleanenv", "--no-eval",
                            "--no-mount=home,cwd", "--pwd=/", unpacks ? "--unsquash" : NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(BORROWED); i++) {
        if (g_file_test(BORROWED[i], G_FILE_TEST_IS_DIR))
            g_strv_builder_add_many(builder, "--bind", BORROWED[i], NULL);
    }
    g_strv_builder_add_many(builder, image, "/bin/sh", "-c", "test \"$TRIAL\" = passed", NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return attempt(trial, (const char *const *)words, error);
}

static void try_files(Runtime *runtime, const Trial *trial, const char *image)
{
    g_autofree char *file = g_strconcat(image, ".sif", NULL);
    g_autoptr(GError) error = NULL;

    if (attempt(trial, (const char *[]){trial->path, "--silent", "build", file, image, NULL}, &error)) {
        runtime->unpacks_files = !runs_image(trial, file, false, NULL);
        runtime->runs_files = !runtime->unpacks_files || runs_image(trial, file, true, &error);
    }
    if (error)
        log_warning("Apptainer runs only images that are folders: %s", error->message);
}

static bool try_apptainer(Runtime *runtime, const Login *login, GStrv usual, const char *folder, GError **error)
{
    g_autofree char *image = g_build_filename(folder, "image", NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_strdupv(usual), JOB_VARIABLE_PREFIX "TRIAL", "passed", TRUE);

    environment = g_environ_setenv(environment, "APPTAINER_TMPDIR", folder, FALSE);
    environment = g_environ_setenv(environment, "APPTAINER_CACHEDIR", folder, FALSE);
    if (login)
        environment = g_environ_setenv(g_environ_unsetenv(environment, "XDG_RUNTIME_DIR"), "HOME", folder, TRUE);
    if ((login && !login_make_folder(login, folder)) || !login_call(login, -1, make_image, image))
        return fail_errno(error, "cannot create %s", image);

    Trial trial = {runtime->path, login, environment, clock_boot() + APPTAINER_PATIENCE};
    runtime->version = ask(&trial, (const char *[]){runtime->path, "--version", NULL}, error);
    if (!runtime->version || !runs_image(&trial, image, false, error))
        return false;
    try_files(runtime, &trial, image);
    return true;
}

/* It starts a container for root in quite another way than for the ordinary accounts that a root worker's jobs have. */
static void probe_apptainer(Runtimes *runtimes, const Config *config, const WorkerFolder *place)
{
    Runtime *runtime = &runtimes->apptainer;
    g_autoptr(GError) error = NULL;

    if (!(runtime->path = find_program(config, "SINGULARITY", "apptainer")))
        return;
    g_autoptr(Login) login = place->has_tenants ? login_find("nobody", NULL) : NULL;
    g_autofree char *folder = g_strdup_printf("%s/trial_%08x", place->scratch_root, g_random_int());
    if (try_apptainer(runtime, login, runtimes->environment, folder, &error))
        runtime->kind = RUNTIME_APPTAINER;
    else
        log_warning("Apptainer is not offered: %s", error->message);
    scratch_delete(folder, NULL);
}

/* The engines. */

/* Many machines have Docker's client and no engine, and starting that client is slow. */
static bool docker_may_answer(const Config *config)
{
    g_autofree char *own = g_build_filename(g_get_user_runtime_dir(), "docker.sock", NULL);

    return !g_str_equal(config_string(config, "DOCKER"), "docker") || g_getenv("DOCKER_HOST") ||
           g_getenv("DOCKER_CONTEXT") || access("/var/run/docker.sock", F_OK) == 0 || access(own, F_OK) == 0;
}

/* Docker drops a limit that it cannot enforce. Podman refuses one, and lists its controllers as in [cpu memory]. */
static void try_engine(Runtimes *runtimes, RuntimeKind kind, const char *path)
{
    const char *const *words =
        kind == RUNTIME_DOCKER
            ? (const char *[]){path, "version", "--format={{.Server.Version}}", NULL}
            : (const char *[]){path, "info", "--format={{.Version.Version}} {{.Host.CgroupControllers}}", NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *answer = tool_run(words, runtimes->environment, ENGINE_PATIENCE, &error);

    if (!answer || !*answer) {
        log_warning("%s is not offered: %s", path, error ? error->message : "no engine answers");
        return;
    }
    g_auto(GStrv) facts = g_strsplit_set(answer, " []\n", -1);
    runtimes->engine = (Runtime){
        kind,
        g_strdup(path),
        g_strconcat(kind == RUNTIME_DOCKER ? "Docker" : "Podman", " version ", facts[0], NULL),
        .limits_memory = kind == RUNTIME_DOCKER || g_strv_contains((const char *const *)facts, "memory"),
        .weighs_cores = kind == RUNTIME_DOCKER || g_strv_contains((const char *const *)facts, "cpu"),
    };
}

static void probe_engines(Runtimes *runtimes, const Config *config)
{
    g_autofree char *docker = find_program(config, "DOCKER", "docker");
    g_autofree char *podman = find_program(config, "PODMAN", "podman");

    if (docker && docker_may_answer(config))
        try_engine(runtimes, g_str_has_suffix(docker, "/podman") ? RUNTIME_PODMAN : RUNTIME_DOCKER, docker);
    if (podman && !runtimes->engine.kind)
        try_engine(runtimes, RUNTIME_PODMAN, podman);
}

Runtimes *runtimes_probe(const Config *config, const WorkerFolder *folder)
{
    Runtimes *runtimes = g_new(Runtimes, 1);

    *runtimes = (Runtimes){.environment = choose_environment(), .label = g_path_get_basename(folder->scratch_root)};
    probe_apptainer(runtimes, config, folder);
    probe_engines(runtimes, config);
    return runtimes;
}

static bool is_switched_on(const Config *config, const char *setting)
{
    g_autofree char *name = config_expand(config, setting, NULL, NULL);

    return name;
}

Runtimes *runtimes_imagine(const Config *config)
{
    Runtimes *runtimes = g_new0(Runtimes, 1);

    if (is_switched_on(config, "SINGULARITY"))
        runtimes->apptainer = (Runtime){RUNTIME_APPTAINER, .version = g_strdup("unknown"), .runs_files = true};
    if (is_switched_on(config, "DOCKER") || is_switched_on(config, "PODMAN"))
        runtimes->engine = (Runtime){RUNTIME_DOCKER, .version = g_strdup("unknown")};
    return runtimes;
}

void runtimes_free(Runtimes *runtimes)
{
    g_free(runtimes->apptainer.path);
    g_free(runtimes->apptainer.version);
    g_free(runtimes->engine.path);
    g_free(runtimes->engine.version);
    g_strfreev(runtimes->environment);
    g_free(runtimes->label);
    g_free(runtimes);
}

void runtimes_publish(const Runtimes *runtimes, Ad *machine)
{
    const Runtime *apptainer = &runtimes->apptainer, *engine = &runtimes->engine;
    const struct {
        const char *name;
        bool holds;
    } claims[] = {
        {"HasContainer", apptainer->kind || engine->kind},
        {"HasApptainer", apptainer->kind},
        {"HasSingularity", apptainer->kind},
        {"HasSandboxImage", apptainer->kind},
        {"HasSIF", apptainer->kind && apptainer->runs_files},
        {"HasDockerURL", (apptainer->kind && apptainer->runs_files) || engine->kind},
        {"HasDocker", engine->kind},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++) {
        if (claims[i].holds)
            ad_set_bool(machine, name_intern(claims[i].name), true);
    }
    if (apptainer->kind)
        ad_set_string(machine, name_intern("SingularityVersion"), apptainer->version);
    if (engine->kind)
        ad_set_string(machine, name_intern("DockerVersion"), engine->version);
}

bool runtimes_sweep(const Runtimes *runtimes, GError **error)
{
    const char *path = runtimes->engine.path;

    if (!runtimes->engine.kind)
        return true;
    g_autofree char *filter = g_strconcat("--filter=label=", runtimes->label, NULL);
    g_autofree char *listed = tool_run((const char *[]){path, "ps", "--all", "--quiet", filter, NULL},
                                       runtimes->environment, ENGINE_PATIENCE, error);
    if (!listed || !*listed)
        return listed;

    g_auto(GStrv) containers = text_split_list(g_strdelimit(listed, "\n", ' '));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, path, "rm", "--force", "--volumes", NULL);
    g_strv_builder_addv(builder, (const char **)containers);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *answer = tool_run((const char *const *)words, runtimes->environment, ATTENDANT_PATIENCE, error);
    return answer;
}
