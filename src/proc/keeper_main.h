/* The keeper's own side of proc/keeper.h: the process that hands a worker's notes to proc/custody.h, and reports back.
 */
#pragma once
#include <glib.h>

/* For a child that has just been forked. It keeps the two descriptors, and exits when the worker has hung up the socket
 * and every job is dead. */
G_NORETURN void keeper_main(int socket, int lock);
