/* The files and the container image that a job asks to have copied, and the room that they take. */
#include "submit/files.h"
#include "submit/items.h"
#include "submit/number.h"
#include "submit/setters.h"

#include <sys/stat.h>
#include <unistd.h>

typedef enum { SHOULD_YES, SHOULD_NO, SHOULD_IF_NEEDED } Should;
typedef enum { WHEN_ON_EXIT, WHEN_ON_EXIT_OR_EVICT, WHEN_ON_SUCCESS, WHEN_NEVER } When;

static const char *const should_names[] = {"YES", "NO", "IF_NEEDED", NULL};
static const char *const when_names[] = {"ON_EXIT", "ON_EXIT_OR_EVICT", "ON_SUCCESS", "NEVER", NULL};

static bool is_word(const Given *given, const char *word)
{
    return given && g_ascii_strcasecmp(given->text, word) == 0;
}

/* Old descriptions have other words for some choices. */
static Should read_should(Draft *draft, const Given *given, Should fallback)
{
    if (is_word(given, "true") || is_word(given, "always"))
        return SHOULD_YES;
    if (is_word(given, "false") || is_word(given, "never"))
        return SHOULD_NO;
    return draft_choice(draft, given, should_names, fallback);
}

static When read_when(Draft *draft, const Given *given)
{
    return is_word(given, "always") ? WHEN_ON_EXIT_OR_EVICT : draft_choice(draft, given, when_names, WHEN_ON_EXIT);
}

static void require_transfer(Draft *draft, const Given *given)
{
    if (read_should(draft, draft_read(draft, "should_transfer_files"), SHOULD_IF_NEEDED) == SHOULD_NO)
        draft_fail(draft, given, "this contradicts should_transfer_files = NO; remove one of them");
}

static Should read_mode(Draft *draft)
{
    When when = read_when(draft, draft_read(draft, "when_to_transfer_output"));
    Should usual = when == WHEN_ON_EXIT_OR_EVICT ? SHOULD_YES : SHOULD_IF_NEEDED;

    return read_should(draft, draft_read(draft, "should_transfer_files"), usual);
}

bool always_transfers(Draft *draft)
{
    return read_mode(draft) == SHOULD_YES;
}

void set_transfer_mode(Draft *draft, const SubmitCommand *command)
{
    const Given *given_when = draft_read(draft, "when_to_transfer_output");
    const Given *executable = draft_read(draft, "transfer_executable");
    When when = read_when(draft, given_when);
    Should should = read_mode(draft);

    if (given_when && when != WHEN_NEVER)
        require_transfer(draft, given_when);
    if (should == SHOULD_NO && draft_bool(draft, executable, false))
        require_transfer(draft, executable);
    if (should != SHOULD_NO && when == WHEN_NEVER)
        draft_fail(draft, given_when, "this needs should_transfer_files = NO");
    if (should == SHOULD_IF_NEEDED && when == WHEN_ON_EXIT_OR_EVICT)
        draft_fail(draft, given_when, "this needs should_transfer_files = YES");
    ad_set_string(draft->ad, name_intern(command->attribute), should_names[should]);
    if (should != SHOULD_NO)
        ad_set_string(draft->ad, ATTR(WhenToTransferOutput), when_names[when]);
}

static GStrv split_files(const Given *given)
{
    g_autofree char *text = draft_unquote(given ? given->text : "");

    return items_split(text, ",");
}

void set_input_files(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);
    const Given *image = read_travelling_image(draft);
    g_auto(GStrv) files = split_files(given);
    g_autofree char *listed = g_strjoinv(",", files);

    if (!*files && !image)
        return;
    require_transfer(draft, *files ? given : image);
    for (char **file = files; *file; file++)
        files_check_access(draft, given, *file, R_OK);

    g_autofree char *path = draft_unquote(image ? image->text : "");
    while (strlen(path) > 1 && g_str_has_suffix(path, "/")) /* which would send what is in the folder, and not it */
        path[strlen(path) - 1] = '\0';

    g_autofree char *all = g_strconcat(listed, *files && image ? "," : "", path, NULL);
    ad_set_string(draft->ad, ATTR(TransferInput), all);
}

void set_output_files(Draft *draft, const SubmitCommand *command)
{
    const Given *given = draft_read(draft, command->name);

    if (!given)
        return;
    require_transfer(draft, given);

    g_auto(GStrv) files = split_files(given);
    g_autofree char *listed = g_strjoinv(",", files);
    ad_set_string(draft->ad, ATTR(TransferOutput), listed);
}

static void warn_of_urls(Draft *draft, const char *command)
{
    const Given *given = draft_read(draft, command);

    if (given && strstr(given->text, "://"))
        draft_warn(draft, given, "a URL in %s is not supported: a job that has to transfer it is held", given->name);
}

/* The schemes of the URLs that files come from or go to, each of which needs a plug-in. */
void set_plugins(Draft *draft, const SubmitCommand *command)
{
    const Given *sources[] = {draft_read(draft, "transfer_input_files"), read_travelling_image(draft),
                              draft_read(draft, "transfer_output_remaps"), draft_read(draft, "output_destination")};
    g_autoptr(GPtrArray) schemes = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    set_string(draft, command);
    warn_of_urls(draft, "transfer_input_files");
    warn_of_urls(draft, "transfer_output_remaps");
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_auto(GStrv) names = items_split(sources[i] ? sources[i]->text : "", ",;=\"");
        for (char **name = names; *name; name++) {
            g_autofree char *scheme = strstr(*name, "://") ? g_uri_parse_scheme(*name) : NULL;
            if (scheme && !g_ptr_array_find_with_equal_func(schemes, scheme, g_str_equal, NULL))
                g_ptr_array_add(schemes, g_steal_pointer(&scheme));
        }
    }

    g_autofree char *list = items_join_sorted((GStrv)schemes->pdata);
    if (*list)
        ad_set_string(draft->ad, name_intern("WantTransferPluginMethods"), list);
}

/* In KiB; 0 for anything but a file. */
static int64_t size_of_file(const char *folder, const char *name)
{
    g_autofree char *path = files_join(folder, name);
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (status.st_size + KIBIBYTE - 1) / KIBIBYTE : 0;
}

static int64_t read_size(Draft *draft, const char *command, int64_t fallback)
{
    const Given *given = draft_read(draft, command);
    int64_t size = fallback;

    if (given && (!number_read_size(given->text, KIBIBYTE, &size) || size < 1))
        draft_fail(draft, given, "write a size above zero, such as 500M");
    return size;
}

/* These are estimates, so the first job of a queue statement stands for the others. */
void set_sizes(Draft *draft, const SubmitCommand *command)
{
    const char *folder = ad_get_string(draft->ad, ATTR(Iwd), "");
    g_auto(GStrv) inputs = items_split(ad_get_string(draft->ad, ATTR(TransferInput), ""), ",");
    int64_t program = size_of_file(folder, ad_get_string(draft->ad, ATTR(Cmd), ""));
    int64_t all = program + size_of_file(folder, ad_get_string(draft->ad, ATTR(In), ""));

    for (char **input = inputs; *input; input++)
        all += size_of_file(folder, *input);
    ad_set_int(draft->ad, name_intern("ExecutableSize"), program);
    ad_set_int(draft->ad, name_intern("TransferInputSizeMB"), (all + KIBIBYTE - 1) / KIBIBYTE);
    ad_set_int(draft->ad, ATTR(ImageSize), read_size(draft, command->name, program));
    ad_set_int(draft->ad, ATTR(DiskUsage), read_size(draft, "disk_usage", all));
}
