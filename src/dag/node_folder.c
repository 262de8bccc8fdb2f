#include "dag/node_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool node_folder_enter(const DagNode *node, FolderVisit *visit, GError **error)
{
    if (!node->directory)
        return true;

    g_auto(Fd) here = open(".", O_PATH | O_CLOEXEC);
    if (here < 0 || chdir(node->directory) < 0)
        return fail_errno(error, "cannot enter the node's DIR %s", node->directory);
    *visit = g_steal_fd(&here);
    return true;
}

void node_folder_leave(FolderVisit *visit)
{
    if (*visit >= 0 && fchdir(*visit) < 0)
        g_error("cannot return to the DAG's folder: %s", g_strerror(errno));
    fd_close(visit);
}
