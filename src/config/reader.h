/* Reads the statements of a configuration or submit file into a table of macros. It deals with comments, continued
 * lines, `NAME = value`, `NAME @=tag`, if/elif/else/endif, include, use, error and warning, and hands every other
 * statement to its caller:
 *
 *     for (Statement statement; macro_reader_next(reader, &statement, &error);)
 *         ... statement.text is "queue 3", say, and the table holds what was set above it ...
 *     if (error) ...
 */
#pragma once
#include "config/macro.h"

enum { READER_MAX_DEPTH = 50, READER_MAX_INCLUDES = 10000, READER_MAX_INCLUDED_BYTES = 16 << 20 };

typedef struct MacroReader MacroReader;

/* In a submit file `+Attr = value` sets the macro MY.Attr. A job transform's statements, such as `SET Attr value`, are
 * the caller's, in included files too. Only a configuration has templates. */
typedef enum { DIALECT_CONFIG, DIALECT_SUBMIT, DIALECT_TRANSFORM } Dialect;

typedef struct {
    const char *text; /* unexpanded, without the blanks around it; valid until the next macro_reader_next */
    Origin origin;    /* its file name is interned */
} Statement;

/* The table, and `warnings`, which receives a sentence (to g_free) for each warning, must outlive the reader.
 * The path "-" is standard input. NULL on error. */
MacroReader *macro_reader_open(MacroTable *table, Dialect dialect, const char *path, GPtrArray *warnings,
                               GError **error);

/* The same for a copy of a text, such as a flag's value. `source` names it in messages. */
MacroReader *macro_reader_new(MacroTable *table, Dialect dialect, const char *text, const char *source,
                              GPtrArray *warnings, GError **error);

void macro_reader_free(MacroReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MacroReader, macro_reader_free)

/* Reads up to the next statement that is the caller's. False at the end, or, with *error set, at a mistake. */
bool macro_reader_next(MacroReader *reader, Statement *statement, GError **error);

/* Takes the line that follows in the last statement's file, for a list of items. Blank lines and comments are skipped
 * and continued lines joined, but nothing is obeyed. False at the end of that file. line->text is valid until the next
 * call of either function. */
bool macro_reader_line(MacroReader *reader, Statement *line);

/* Reads to the end a text that has no statements of its own: any that macro_reader_next would return is a mistake.
 * After a mistake, a further call goes on from the next line. */
bool macro_reader_finish(MacroReader *reader, GError **error);
