#include "submit/files.h"
#include "base/fd.h"
#include "submit/setters.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Memory stays bounded when every job has files of its own. */
enum { MOST_REMEMBERED = 10000 };

char *files_join(const char *folder, const char *path)
{
    char *joined = *path == '/' ? g_strdup(path) : g_strconcat(folder, "/", path, NULL);
    char *end = joined;

    for (const char *at = joined; *at; at++) {
        if (at[0] != '/' || at[1] != '/')
            *end++ = *at;
    }
    *end = '\0';
    return joined;
}

char *files_initial_folder(Draft *draft)
{
    const Given *given = draft_read(draft, "initialdir");

    return given ? files_join(draft->directory, given->text) : g_strdup(draft->directory);
}

char *files_in_initial_folder(Draft *draft, const char *path)
{
    g_autofree char *folder = files_initial_folder(draft);

    return files_join(folder, path);
}

static bool is_due(Draft *draft, const char *check, const char *path)
{
    if (draft->error || (draft->rehearsal && draft->varies) || strstr(path, "$$("))
        return false;
    if (g_hash_table_size(draft->checked) == MOST_REMEMBERED)
        g_hash_table_remove_all(draft->checked);
    return g_hash_table_add(draft->checked, g_strconcat(check, path, NULL));
}

void files_check_folder(Draft *draft, const Given *given, const char *path)
{
    g_autofree char *inside = g_strconcat(path, "/.", NULL);

    if (is_due(draft, "folder", path) && access(inside, X_OK) != 0)
        draft_fail(draft, given, "cannot enter %s (%s); create the folder, or correct its name", path,
                   g_strerror(errno));
}

/* The kernel would take the carriage return for part of the interpreter's name. */
static bool is_crlf_script(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char start[256] = "";

    if (fd < 0 || read(fd, start, sizeof start - 1) < 0)
        return false;
    return g_str_has_prefix(start, "#!") && start[strcspn(start, "\r\n")] == '\r';
}

void files_check_executable(Draft *draft, const Given *given, const char *path)
{
    struct stat status;

    if (!is_due(draft, "executable", path))
        return;
    if (stat(path, &status) != 0)
        draft_fail(draft, given, "cannot find %s (%s); give its whole path, or its path from the current folder", path,
                   g_strerror(errno));
    else if (!S_ISREG(status.st_mode) || !status.st_size)
        draft_fail(draft, given, "%s is %s; name the program to run", path,
                   S_ISREG(status.st_mode) ? "empty" : "not a file");
    else if (!draft->options->allow_crlf_script && is_crlf_script(path))
        draft_fail(draft, given, "the script has Windows line endings, so it cannot start; convert it with dos2unix");
    else if (access(path, X_OK) != 0 && !always_transfers(draft) && !draft->options->spools)
        draft_warn(draft, given, "%s is not executable, so the job will be held; run `chmod +x` on it", path);
}

static bool checks_are_skipped(Draft *draft, bool fallback)
{
    return draft_bool(draft, draft_read(draft, "skip_filechecks"), fallback) || draft->options->skip_file_checks;
}

void files_check_log(Draft *draft, const Given *given, const char *path)
{
    if (checks_are_skipped(draft, false) || draft->options->dry_run || draft->rehearsal || !is_due(draft, "log", path))
        return;
    /* Opening a FIFO would wait for its reader, and closing it would end the reader's input. */
    struct stat status;
    bool is_fifo = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    g_auto(Fd) fd = is_fifo ? -1 : open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0664);

    if (is_fifo ? access(path, W_OK) != 0 : fd < 0)
        draft_fail(draft, given, "cannot write %s (%s); name a file in a folder that exists and that you may write to",
                   path, g_strerror(errno));
}

static bool is_accessible(const char *path, int mode)
{
    if (access(path, mode) == 0)
        return true;
    if (mode != W_OK || errno != ENOENT)
        return false;

    g_autofree char *folder = g_path_get_dirname(path);
    return access(folder, W_OK | X_OK) == 0;
}

void files_check_access(Draft *draft, const Given *given, const char *path, int mode)
{
    if (checks_are_skipped(draft, !draft->checks_files) || strstr(path, "://"))
        return;

    const char *verb = mode == W_OK ? "write" : "read";
    g_autofree char *full = files_in_initial_folder(draft, path);
    if (is_due(draft, verb, full) && !is_accessible(full, mode))
        draft_fail(draft, given, "cannot %s %s (%s); correct the path, or submit with -disable", verb, full,
                   g_strerror(errno));
}
