/* Text as people save it. Each text_from_ function returns the whole text, for the caller to free, without a byte-order
 * mark and with every line, the last one too, ended by one "\n". UTF-16, a NUL byte and more than TEXT_MAX_BYTES are
 * errors. */
#pragma once
#include "base/error.h"

enum { TEXT_MAX_BYTES = 256 << 20 };

/* The path "-" is standard input. NULL on error. */
char *text_from_file(const char *path, GError **error);

/* What a command prints. The command is split into words as a shell would, but no shell runs it. NULL on error,
 * which includes an exit status other than 0. */
char *text_from_command(const char *command, GError **error);

/* `source` names the bytes in messages. NULL on error. */
char *text_from_bytes(const char *bytes, size_t length, const char *source, GError **error);

/* The words of a list that commas or blanks separate, for the caller to free. */
GStrv text_split_list(const char *list);
