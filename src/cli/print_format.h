/* A table that a file lays out, in HTCondor's print format language:
 *
 *     SELECT [BARE] [NOTITLE] [NOHEADER] [NOSUMMARY]
 *        expression [AS heading] [PRINTF format | PRINTAS function] [WIDTH [-]N | AUTO] [TRUNCATE] [OR mark] ...
 *     WHERE expression
 *     AND expression
 *     GROUP BY expression
 *     SUMMARY STANDARD | NONE
 */
#pragma once
#include "cli/filter.h"

typedef struct PrintFormat PrintFormat;

/* Adds the file's constraints to the filter, and its keys to `order`, an array that owns Expr. NULL on error. */
PrintFormat *print_format_read(const char *path, Filter *filter, GPtrArray *order, GError **error);
void print_format_free(PrintFormat *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrintFormat, print_format_free)

/* Whether the command's usual lines are wanted above and below the table. */
bool print_format_has_title(const PrintFormat *format);
bool print_format_has_summary(const PrintFormat *format);

/* Call these in order. The second is a RowHandler whose data is the format. */
void print_format_begin(PrintFormat *format);
void print_format_add(const Ad *ad, void *data);
void print_format_end(PrintFormat *format);
