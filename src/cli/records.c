#include "cli/records.h"
#include "cli/printer.h"

GPtrArray *records_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
}

Ad *records_add(GPtrArray *records, const char *name, const char *text)
{
    Ad *record = ad_new(NULL);

    ad_set_string(record, name_intern(name), text);
    g_ptr_array_add(records, record);
    return record;
}

void records_print_json(const GPtrArray *records)
{
    g_autoptr(Printer) printer = printer_new();

    printer_set_form(printer, FORM_JSON);
    for (guint i = 0; i < records->len; i++)
        printer_print(records->pdata[i], printer);
    printer_finish(printer, true);
}
