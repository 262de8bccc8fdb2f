/* File descriptors that close themselves:  g_auto(Fd) fd = open(...); */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef int Fd;

/* Closes the descriptor unless it is -1, and sets it to -1. Leaves errno as it was. */
void fd_close(Fd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_close)

/* Writes everything, through interruptions and short writes. On failure errno says why. */
bool fd_write_all(int fd, const void *bytes, size_t length);

/* Makes a new file's name survive a power cut. On failure errno says why. */
bool sync_folder_of(const char *path);
