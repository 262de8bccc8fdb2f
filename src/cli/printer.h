/* Ads on standard output in the forms that scripts ask for: -autoformat, -format, -long, -json, -jsonl and -xml. */
#pragma once
#include "classad/ad.h"

typedef struct Printer Printer;

/* The forms that show whole ads. */
typedef enum { FORM_NONE, FORM_LONG, FORM_JSON, FORM_JSON_LINES, FORM_XML, FORM_NEW } AdForm;

Printer *printer_new(void);
void printer_free(Printer *printer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Printer, printer_free)

bool printer_add_format(Printer *printer, const char *format, const char *expression, GError **error);

/* `options` are the letters after -af's colon. Borrows the expressions. */
bool printer_add_autoformat(Printer *printer, const char *options, char **expressions, int count, GError **error);

/* With a form, expressions are not shown; they select the attributes that they read. */
void printer_set_form(Printer *printer, AdForm form);

/* Limits whole ads to a list of names, parted by commas or blanks. */
void printer_add_attributes(Printer *printer, const char *list);

/* Whether any form or expression was asked for. */
bool printer_is_chosen(const Printer *printer);

/* Of Reference, borrowed: all that the expressions read. NULL if whole ads are needed. */
const GArray *printer_attributes(const Printer *printer);

/* A RowHandler whose data is the printer. */
void printer_print(const Ad *ad, void *data);

/* Ends the output. With no ads, -json prints nothing unless `empty_list` asks for its brackets. */
void printer_finish(Printer *printer, bool empty_list);
