#include "store/draft.h"
#include "base/fd.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool publish(int fd, const char *draft, const char *path, GError **error)
{
    if (fsync(fd) < 0 || rename(draft, path) < 0 || !sync_folder_of(path))
        return fail_errno(error, "cannot write %s", path);
    return true;
}

bool database_draft(const char *path, DraftWriter *fill, void *data, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL); /* SQLite reads "file:x" as a URI */
    g_autofree char *draft = g_strconcat(absolute, ".XXXXXX", NULL);
    g_auto(Fd) fd = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0600);

    if (fd < 0)
        return fail_errno(error, "cannot write %s", path);
    if (fill(draft, data, error) && publish(fd, draft, path, error))
        return true;
    unlink(draft);
    return false;
}
