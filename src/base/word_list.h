/* Lists of words, such as a command line. */
#pragma once
#include <glib.h>

/* Adds one word, formatted as by printf. */
G_GNUC_PRINTF(2, 3) void word_list_add(GStrvBuilder *words, const char *format, ...);
