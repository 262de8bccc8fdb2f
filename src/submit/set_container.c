/* The container that a job runs in. */
#include "submit/setters.h"

bool universe_is(Draft *draft, const char *name)
{
    const Given *given = draft_read(draft, "universe");

    return given && g_ascii_strcasecmp(given->text, name) == 0;
}

bool has_image(Draft *draft)
{
    return draft_read(draft, "container_image") || draft_read(draft, "docker_image");
}

const Given *read_travelling_image(Draft *draft)
{
    static const char *const everywhere[] = {"docker://", "oras://", "/cvmfs"};
    const Given *image = draft_read(draft, "container_image");

    for (size_t i = 0; image && i < G_N_ELEMENTS(everywhere); i++) {
        if (g_str_has_prefix(image->text + (*image->text == '"'), everywhere[i]))
            return NULL;
    }
    return image && draft_bool(draft, draft_read(draft, "transfer_container"), true) ? image : NULL;
}

static void set_container_image(Draft *draft, const char *image)
{
    bool travels = read_travelling_image(draft);
    g_autofree char *scheme = strstr(image, "://") ? g_uri_parse_scheme(image) : NULL;
    g_autofree char *name = travels ? g_path_get_basename(image) : g_strdup(image);
    const char *kind = g_str_has_prefix(image, "docker:") ? "WantDockerImage"
                       : g_str_has_suffix(image, ".sif")  ? "WantSIF"
                                                          : "WantSandboxImage";

    ad_set_string(draft->ad, name_intern("ContainerImage"), name);
    ad_set_string(draft->ad, name_intern("ContainerImageSource"), scheme ? scheme : travels ? "cedar" : "local");
    ad_set_bool(draft->ad, name_intern(kind), true);
    if (travels)
        ad_set_string(draft->ad, name_intern("ContainerImageFullPath"), image);
}

static void check_universe(Draft *draft, const Given *container, const Given *docker)
{
    const Given *universe = draft_read(draft, "universe");

    if (container && docker)
        draft_fail(draft, docker, "container_image names an image too; remove one of them");
    if (universe_is(draft, "docker") && !docker)
        draft_fail(draft, universe, "name the job's image with docker_image");
    if (universe_is(draft, "container") && !container && !docker)
        draft_fail(draft, universe, "name the job's image with container_image");
    if ((container || docker) && (universe_is(draft, "local") || universe_is(draft, "scheduler")))
        draft_fail(draft, universe, "a job that runs beside the server cannot have a container; remove this line");
}

void set_container(Draft *draft, const SubmitCommand *command)
{
    const Given *container = draft_read(draft, command->name);
    const Given *docker = draft_read(draft, "docker_image");
    bool needs_docker = universe_is(draft, "docker");

    check_universe(draft, container, docker);
    if (!container && !docker)
        return;

    g_autofree char *image = draft_unquote(container ? container->text : docker->text);
    ad_set_bool(draft->ad, name_intern(needs_docker ? "WantDocker" : "WantContainer"), true);
    if (container) {
        set_container_image(draft, image);
        return;
    }
    ad_set_string(draft->ad, name_intern("DockerImage"), image);
    if (!needs_docker)
        ad_set_bool(draft->ad, name_intern("WantDockerImage"), true);
}

const char *container_needs(Draft *draft)
{
    static const char *const needs[][2] = {
        {"WantDocker", "TARGET.HasDocker"},
        {"WantDockerImage", "TARGET.HasContainer && TARGET.HasDockerURL"},
        {"WantSIF", "TARGET.HasContainer && TARGET.HasSIF"},
        {"WantSandboxImage", "TARGET.HasContainer && TARGET.HasSandboxImage"},
    };

    has_image(draft); /* which notes that the answer may differ from job to job */
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if (ad_get_bool(draft->ad, name_intern(needs[i][0]), false))
            return needs[i][1];
    }
    return NULL;
}
