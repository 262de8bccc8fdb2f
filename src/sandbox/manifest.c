#include "sandbox/manifest.h"
#include "job/attr.h"
#include "job/checkpoint.h"

enum { REMAP_CHAIN_LIMIT = 20 };

bool manifest_is_url(const char *entry)
{
    const char *scheme = g_uri_peek_scheme(entry);

    return scheme && g_str_has_prefix(entry + strlen(scheme), "://");
}

char *manifest_join(const char *folder, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

char *manifest_travelling_name(const char *entry, bool preserves_paths)
{
    g_autofree char *fenced = g_strconcat("/", entry, "/", NULL);
    const char *last = strrchr(entry, '/') ? strrchr(entry, '/') + 1 : entry;

    if (preserves_paths && !g_path_is_absolute(entry) && !strstr(fenced, "/../")) {
        g_autofree char *clean = g_canonicalize_filename(entry, "/");
        return g_strdup(clean + 1);
    }
    return g_strdup(g_str_equal(last, ".") || g_str_equal(last, "..") ? "" : last);
}

static char *read_text(const Ad *job, Name name, const char *fallback)
{
    g_autofree char *text = ad_eval_string(job, name);

    return g_strdup(text && *text ? text : fallback);
}

static GStrv read_list(const Ad *job, Name name)
{
    g_autofree char *text = ad_eval_string(job, name);

    if (!text)
        return NULL;
    g_auto(GStrv) pieces = g_strsplit(text, ",", -1);
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    for (char **piece = pieces; *piece; piece++) {
        if (*g_strstrip(*piece))
            g_strv_builder_add(entries, *piece);
    }
    return g_strv_builder_end(entries);
}

/* At the server, /dev/stdout and its like would be the server's own. */
static JobFile read_file(const Ad *job, Name path, Name copied)
{
    static const char *const nowhere[] = {"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", NULL};
    JobFile file = {.path = read_text(job, path, "/dev/null")};

    file.copied = ad_get_bool(job, copied, true) && !g_strv_contains(nowhere, file.path);
    return file;
}

/* Takes the text up to the first of the stops that has no backslash before it, and leaves *text at that stop. */
static char *take_until(const char **text, const char *stops)
{
    GString *word = g_string_new(NULL);

    for (; **text && !strchr(stops, **text); ++*text) {
        if (**text == '\\' && (*text)[1] && strchr("=;\\", (*text)[1]))
            ++*text;
        g_string_append_c(word, **text);
    }
    return g_strstrip(g_string_free(word, FALSE));
}

/* "name = path; name = path". Of two rules for one name the first holds. */
static void read_remaps(Manifest *manifest, const char *text)
{
    for (; *text; text += *text == ';') {
        g_autofree char *written = take_until(&text, "=;");
        text += *text == '=';
        g_autofree char *path = take_until(&text, ";");
        g_autofree char *name = manifest_travelling_name(written, true);

        if (manifest_is_url(path) && !manifest->output_url)
            manifest->output_url = g_strdup(path);
        if (*name && *path && !g_hash_table_contains(manifest->remaps, name))
            g_hash_table_insert(manifest->remaps, g_steal_pointer(&name), g_steal_pointer(&path));
    }
}

static bool is_returned_when(const Ad *job, const char *word)
{
    return g_ascii_strcasecmp(ad_get_string(job, ATTR(WhenToTransferOutput), ""), word) == 0;
}

static void read_outputs(Manifest *manifest, const Ad *job)
{
    g_autofree char *remaps = read_text(job, ATTR(TransferOutputRemaps), "");
    g_autofree char *folder = read_text(job, name_intern("OutputDirectory"), "");
    Name success = ATTR(JobSuccessExitCode);

    manifest->outputs = read_list(job, ATTR(TransferOutput));
    for (char **entry = manifest->outputs; entry && *entry; entry++)
        g_hash_table_add(manifest->arrivals, manifest_travelling_name(*entry, manifest->preserves_paths));
    manifest->output_folder = manifest_join(manifest->folder, folder);
    manifest->output_url = read_text(job, name_intern("OutputDestination"), NULL);
    read_remaps(manifest, remaps);
    manifest->output.streamed = manifest->output.copied && ad_get_bool(job, ATTR(StreamOut), false);
    manifest->errors.streamed = manifest->errors.copied && ad_get_bool(job, ATTR(StreamErr), false);
    /* As in HTCondor, no exit is a failure unless the job says which one is a success. */
    manifest->only_on_success = is_returned_when(job, "ON_SUCCESS") && ad_lookup(job, success);
    manifest->success_code = ad_get_int(job, success, 0);
}

Manifest *manifest_new(const Ad *job)
{
    Manifest *manifest = g_new(Manifest, 1);

    *manifest = (Manifest){
        .folder = read_text(job, ATTR(Iwd), ""),
        .program = read_file(job, ATTR(Cmd), ATTR(TransferExecutable)),
        .input = read_file(job, ATTR(In), ATTR(TransferIn)),
        .output = read_file(job, ATTR(Out), ATTR(TransferOut)),
        .errors = read_file(job, ATTR(Err), ATTR(TransferErr)),
        .inputs = read_list(job, ATTR(TransferInput)),
        .checkpoint_files = read_list(job, ATTR(TransferCheckpoint)),
        .arrivals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .remaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .preserves_paths = ad_get_bool(job, ATTR(PreserveRelativePaths), false),
        .input_limit_mb = ad_get_int(job, name_intern("MaxTransferInputMB"), -1),
        .output_limit_mb = ad_get_int(job, name_intern("MaxTransferOutputMB"), -1),
        .saves_on_evict = is_returned_when(job, "ON_EXIT_OR_EVICT"),
        .checkpoints_itself = job_checkpoints_itself(job),
        .spooled_at = ad_get_int(job, ATTR(StageInFinish), 0),
    };
    read_outputs(manifest, job);
    return manifest;
}

void manifest_free(Manifest *manifest)
{
    g_free(manifest->folder);
    g_free(manifest->program.path);
    g_free(manifest->input.path);
    g_free(manifest->output.path);
    g_free(manifest->errors.path);
    g_strfreev(manifest->inputs);
    g_strfreev(manifest->outputs);
    g_strfreev(manifest->checkpoint_files);
    g_hash_table_unref(manifest->arrivals);
    g_hash_table_unref(manifest->remaps);
    g_free(manifest->output_folder);
    g_free(manifest->output_url);
    g_free(manifest);
}

bool manifest_wants_checkpoints(const Ad *job)
{
    return is_returned_when(job, "ON_EXIT_OR_EVICT") || job_checkpoints_itself(job);
}

void destination_clear(Destination *destination)
{
    g_clear_pointer(&destination->path, g_free);
    g_clear_pointer(&destination->declared, g_free);
}

/* The longest key that is the name or one of the folders above it, down to "", for the caller to free; or NULL. */
static char *longest_key(GHashTable *table, const char *name)
{
    g_autofree char *key = g_strdup(name);

    while (!g_hash_table_contains(table, key)) {
        char *slash = strrchr(key, '/');
        if (!*key)
            return NULL;
        *(slash ? slash : key) = '\0';
    }
    return g_steal_pointer(&key);
}

/* A remap's result is remapped in turn, as in HTCondor. Each rule applies once, so that "d = d/old" has an end. */
static void remap(const Manifest *manifest, Destination *destination)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new();

    while (used->len < REMAP_CHAIN_LIMIT) {
        g_autofree char *key = longest_key(manifest->remaps, destination->path);
        char *target = key ? g_hash_table_lookup(manifest->remaps, key) : NULL;
        if (!target || g_ptr_array_find(used, target, NULL))
            return;
        g_ptr_array_add(used, target);

        g_auto(Destination) old = *destination;
        g_autofree char *last = g_path_get_basename(key);
        g_autofree char *start = g_strconcat(target, g_str_has_suffix(target, "/") ? last : "", NULL);
        destination->path = g_strconcat(start, old.path + strlen(key), NULL);
        destination->declared = g_strconcat(start, old.declared + MIN(strlen(key), strlen(old.declared)), NULL);
    }
}

static const JobFile *standard_file(const Manifest *manifest, const char *name)
{
    if (g_str_equal(name, SANDBOX_STDOUT) && manifest->output.copied)
        return &manifest->output;
    return g_str_equal(name, SANDBOX_STDERR) && manifest->errors.copied ? &manifest->errors : NULL;
}

/* As in HTCondor, a streamed file heeds neither remaps nor the output folder. */
static char *standard_path(const Manifest *manifest, const JobFile *file, const char *name)
{
    if (file->streamed)
        return manifest_join(manifest->folder, file->path);
    return g_strdup(g_hash_table_contains(manifest->remaps, name) ? name : file->path);
}

/* Before remaps, and from the output folder. */
static Destination declared_output(const Manifest *manifest, const char *name, bool is_folder)
{
    const JobFile *standard = is_folder ? NULL : standard_file(manifest, name);
    char *declared = NULL;

    if (standard) {
        char *path = standard_path(manifest, standard, name);
        return (Destination){path, g_strdup(path)};
    }
    if (manifest->outputs)
        declared = longest_key(manifest->arrivals, name);
    else if (!is_folder && !strchr(name, '/'))
        declared = g_strdup("");
    return (Destination){declared ? g_strdup(name) : NULL, declared};
}

Destination manifest_destination(const Manifest *manifest, const char *name, bool is_folder)
{
    g_auto(Destination) relative = declared_output(manifest, name, is_folder);

    if (!relative.path)
        return (Destination){0};
    remap(manifest, &relative);
    return (Destination){manifest_join(manifest->output_folder, relative.path),
                         manifest_join(manifest->output_folder, relative.declared)};
}
