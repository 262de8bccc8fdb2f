/* Kuntur's one way to fail: a GError whose message is a sentence for the user, with the cause and the fix. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define KUNTUR_ERROR (kuntur_error_quark())
GQuark kuntur_error_quark(void);

typedef enum {
    KUNTUR_ERROR_INPUT,  /* the user can mend it: a file, a flag, a request */
    KUNTUR_ERROR_SYSTEM, /* a system call or a library failed */
} KunturError;

/* Where a piece of text came from. Line 0 stands for a source without lines, such as an environment variable. */
typedef struct {
    const char *file;
    unsigned line;
} Origin;

/* These set *error and return false, so that a caller can write `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "file:line: message" */
bool fail_at(GError **error, const Origin *origin, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* "message: what errno says". Leaves errno as it was. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "file:line: " before the error that a callee has set. Returns false. */
bool error_locate(GError **error, const Origin *origin);

/* "file:line: message" as text, such as a warning, for the caller to free. */
char *sentence_at(const Origin *origin, const char *format, ...) G_GNUC_PRINTF(2, 3);
