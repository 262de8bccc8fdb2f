/* A stay of this process in a node's DIR, in which the node's files are found:
 *
 *     g_auto(FolderVisit) visit = -1;
 *     if (!node_folder_enter(node, &visit, error)) ...
 */
#pragma once
#include "base/fd.h"
#include "dag/graph.h"

typedef Fd FolderVisit;

/* Does nothing for a node that has no DIR. On failure errno says why too. */
bool node_folder_enter(const DagNode *node, FolderVisit *visit, GError **error);

/* If there is no way back, the process ends: each of its relative paths would mean another file. */
void node_folder_leave(FolderVisit *visit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FolderVisit, node_folder_leave)
