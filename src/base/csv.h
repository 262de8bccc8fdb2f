/* Users' text as a cell of a CSV file. */
#pragma once
#include <glib.h>

/* Quotes it where it needs that, and puts an apostrophe before what a spreadsheet would run as a formula. */
void csv_append_text(GString *row, const char *text);
