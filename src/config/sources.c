#include "config/sources.h"
#include "config/include.h"
#include "config/predefined.h"
#include "config/reader.h"
#include "config/typed.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define SYSTEM_FILE "/etc/kuntur/config"
#define VARIABLE_PREFIX "_CONDOR_"

/* A file that is no configuration at all has a mistake on every line. */
enum { MAX_ERRORS = 100 };

Sources *sources_new(const char *const *subsystems)
{
    Sources *sources = g_new(Sources, 1);

    *sources = (Sources){macro_table_new(NULL), g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free), NULL, 0};
    macro_table_set_subsystems(sources->macros, subsystems);
    predefine(sources->macros, subsystems[0]);
    return sources;
}

void sources_free(Sources *sources)
{
    macro_table_free(sources->macros);
    g_ptr_array_unref(sources->files);
    g_ptr_array_unref(sources->warnings);
    g_free(sources);
}

bool sources_forgive(Sources *sources, GError **error)
{
    if (!sources->errors)
        return false;
    if (++sources->forgiven > MAX_ERRORS) {
        g_clear_error(error);
        return fail(error, "there are more than %d mistakes; the rest is not read", MAX_ERRORS);
    }
    g_ptr_array_add(sources->errors, g_strdup((*error)->message));
    g_clear_error(error);
    return true;
}

bool sources_read_text(Sources *sources, const char *text, const char *name, GError **error)
{
    g_autoptr(MacroReader) reader =
        macro_reader_new(sources->macros, DIALECT_CONFIG, text, name, sources->warnings, error);

    g_ptr_array_add(sources->files, g_strdup(name));
    while (reader && !macro_reader_finish(reader, error)) {
        if (!sources_forgive(sources, error))
            return false;
    }
    return reader;
}

/* Reads a file, or a command that ends in a bar. If that cannot be had, the error says who asked for it. */
static bool read_source(Sources *sources, const char *name, bool required, const Origin *named_at, GError **error)
{
    g_auto(Included) included = {0};

    if (sources->files->len >= READER_MAX_INCLUDES)
        return fail_at(error, named_at, "there are more local files than the limit of %d", READER_MAX_INCLUDES);
    if (!include_read(required ? "" : "ifexist", name, &included, error))
        return error_locate(error, named_at) || sources_forgive(sources, error);
    return !included.text || sources_read_text(sources, included.text, included.source, error);
}

static bool read_main_file(Sources *sources, const char *path, const char *named_by, GError **error)
{
    if (g_str_equal(path, "ONLY_ENV"))
        return true;
    predefine_root(sources->macros, path);
    return read_source(sources, path, true, &(Origin){named_by, 0}, error);
}

static bool find_main_file(Sources *sources, GError **error)
{
    static const char *const variables[] = {"KUNTUR_CONFIG", "CONDOR_CONFIG"};

    for (size_t index = 0; index < G_N_ELEMENTS(variables); index++) {
        const char *path = g_getenv(variables[index]);
        if (path && *path)
            return read_main_file(sources, path, variables[index], error);
    }
    g_autofree char *personal = g_build_filename(g_get_user_config_dir(), "kuntur", "config", NULL);
    const char *path = access(personal, F_OK) == 0 ? personal : SYSTEM_FILE;
    return access(path, F_OK) != 0 || read_main_file(sources, path, "the configuration", error);
}

/* The value of a setting as it stands now, and where it was set. */
static bool read_setting(const Sources *sources, const char *name, Typed *value, Origin *origin, GError **error)
{
    if (origin)
        *origin = macro_find(sources->macros, name_intern(name))->origin;
    return typed_read(sources->macros, setting_find(name), name, value, error);
}

static GRegex *compile_exclusion(const Sources *sources, GError **error)
{
    g_auto(Typed) pattern = {0};
    Origin origin;

    if (!read_setting(sources, "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", &pattern, &origin, error))
        return NULL;

    GRegex *regex = g_regex_new(pattern.string, G_REGEX_RAW, 0, error);
    if (!regex)
        error_locate(error, &origin);
    return regex;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Adds the paths of the folder's files, in order of their bytes. A folder that does not exist has none. */
static bool list_folder(const char *folder, const GRegex *excluded, GPtrArray *paths, GError **error)
{
    DIR *listing = opendir(folder);

    if (!listing)
        return errno == ENOENT || fail_errno(error, "cannot read the folder %s", folder);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        if (!g_regex_match(excluded, entry->d_name, 0, NULL) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    closedir(listing);
    g_ptr_array_sort(paths, compare_paths);
    return true;
}

static bool read_local_folder(Sources *sources, const char *folder, const Origin *origin, GError **error)
{
    g_autoptr(GRegex) excluded = compile_exclusion(sources, error);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    if (!excluded)
        return false;
    if (!list_folder(folder, excluded, paths, error))
        return error_locate(error, origin);
    for (guint index = 0; index < paths->len; index++) {
        if (!read_source(sources, paths->pdata[index], true, origin, error))
            return false;
    }
    return true;
}

static bool read_local_folders(Sources *sources, GHashTable *done, GError **error)
{
    g_auto(Typed) folders = {0};
    Origin origin;

    if (!read_setting(sources, "LOCAL_CONFIG_DIR", &folders, &origin, error))
        return false;
    for (char **folder = folders.list; *folder; folder++) {
        if (g_hash_table_add(done, g_strdup(*folder)) && !read_local_folder(sources, *folder, &origin, error))
            return false;
    }
    return true;
}

/* The first of the sources that is not done, for the caller to free. A list that ends in a bar is one command. */
static char *next_local_file(char **list, GHashTable *done)
{
    if (*list && g_str_has_suffix(list[g_strv_length(list) - 1], "|")) {
        g_autofree char *command = g_strjoinv(" ", list);
        return g_hash_table_contains(done, command) ? NULL : g_steal_pointer(&command);
    }
    while (*list && g_hash_table_contains(done, *list))
        list++;
    return g_strdup(*list);
}

/* A local file may change the list, so it is looked at again after each. */
static bool read_local_files(Sources *sources, GHashTable *done, GError **error)
{
    for (;;) {
        g_auto(Typed) files = {0};
        g_auto(Typed) required = {0};
        Origin origin;
        if (!read_setting(sources, "LOCAL_CONFIG_FILE", &files, &origin, error) ||
            !read_setting(sources, "REQUIRE_LOCAL_CONFIG_FILE", &required, NULL, error))
            return false;
        if (g_strv_length(files.list) > READER_MAX_INCLUDES)
            return fail_at(error, &origin, "there are more local files than the limit of %d", READER_MAX_INCLUDES);

        char *file = next_local_file(files.list, done);
        if (!file)
            return true;
        g_hash_table_add(done, file);
        if (!read_source(sources, file, required.boolean, &origin, error))
            return false;
    }
}

static bool read_local_sources(Sources *sources, GError **error)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    return read_local_folders(sources, folders, error) && read_local_files(sources, files, error) &&
           read_local_folders(sources, folders, error);
}

/* Applies either the variables that say which files to read, or all the others. */
static bool read_environment(Sources *sources, bool finding_files, GError **error)
{
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || g_ascii_strncasecmp(*variable, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) != 0)
            continue;

        const char *start = *variable + strlen(VARIABLE_PREFIX);
        g_autofree char *name = g_strndup(start, equals - start);
        const Setting *setting = setting_find(name);
        if (macro_name_is_valid(name) && finding_files == (setting && setting->finds_files) &&
            !macro_set(sources->macros, name, equals + 1, &(Origin){"<Environment>", 0}, error))
            return false;
    }
    return true;
}

bool sources_read(Sources *sources, const char *main_file, GError **error)
{
    return (main_file ? read_main_file(sources, main_file, "the configuration", error)
                      : find_main_file(sources, error)) &&
           read_environment(sources, true, error) && read_local_sources(sources, error) &&
           read_environment(sources, false, error);
}
