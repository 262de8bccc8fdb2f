#include "cli/printer.h"
#include "classad/inspect.h"
#include "classad/print.h"
#include "classad/xml.h"
#include "cli/field.h"
#include "cli/grid.h"

#include <stdio.h>

static const char autoformat_options[] = "jlhVrTY,tng";

typedef struct {
    Field *field;
    const char *label; /* the expression as it was typed; "ID" for the job's id */
    bool shows_label;
} Item;

/* What stands around an ad, and between two of its values. */
typedef struct {
    const char *before;
    char gap[3];
    const char *after;
} Spacing;

struct Printer {
    AdForm form;
    GArray *attributes; /* of Reference; empty for all */
    Reads reads;        /* what else the items read */
    GArray *items;      /* of Item */
    Spacing spacing;
    bool has_headings;
    Column *columns;
    Grid *grid; /* aligns the values under their headings */
    GString *text;
    size_t count;
};

static void clear_item(void *item)
{
    field_free(((Item *)item)->field);
}

Printer *printer_new(void)
{
    Printer *printer = g_new0(Printer, 1);

    printer->attributes = g_array_new(FALSE, FALSE, sizeof(Reference));
    printer->items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(printer->items, clear_item);
    printer->spacing = (Spacing){"", "", ""};
    printer->text = g_string_new(NULL);
    return printer;
}

void printer_free(Printer *printer)
{
    g_clear_pointer(&printer->grid, grid_free);
    g_array_unref(printer->attributes);
    g_array_unref(printer->items);
    g_string_free(printer->text, TRUE);
    g_free(printer->columns);
    g_free(printer);
}

static bool add_item(Printer *printer, const char *format, const char *expression, Item item, GError **error)
{
    item.field = field_new(format, expression, error);
    if (!item.field)
        return false;
    printer->reads |= expr_references(field_expression(item.field), printer->attributes);
    g_array_append_val(printer->items, item);
    return true;
}

bool printer_add_format(Printer *printer, const char *format, const char *expression, GError **error)
{
    return add_item(printer, format, expression, (Item){.label = ""}, error);
}

static Spacing read_spacing(const char *options)
{
    bool groups = strchr(options, 'g');
    const char *after_value = strchr(options, ',') ? "," : strchr(options, 'n') ? "\n" : "";
    const char *before_value = strchr(options, 't') ? "\t" : groups ? "" : " ";
    Spacing spacing = {.before = groups ? "\n" : "", .after = "\n"};

    snprintf(spacing.gap, sizeof spacing.gap, "%s%s", after_value, before_value);
    return spacing;
}

bool printer_add_autoformat(Printer *printer, const char *options, char **expressions, int count, GError **error)
{
    const char *unknown = options + strspn(options, autoformat_options);
    const char *conversion = strpbrk(options, "VrTY");
    const char format[] = {'%', conversion ? *conversion : 'v', '\0'};
    bool labels = strchr(options, 'l');

    if (*unknown)
        return fail(error, "-af:%s has an unknown option; the options are %s", options, autoformat_options);
    printer->spacing = read_spacing(options);
    printer->has_headings |= strchr(options, 'h') != NULL;
    if (strchr(options, 'j') && !add_item(printer, "%s", "strcat(ClusterId, \".\", ProcId)",
                                          (Item){.label = "ID", .shows_label = labels}, error))
        return false;
    for (int i = 0; i < count; i++) {
        if (!add_item(printer, format, expressions[i], (Item){.label = expressions[i], .shows_label = labels}, error))
            return false;
    }
    return true;
}

/* In HTCondor -long also means "whole ads" beside -json, in either order. */
void printer_set_form(Printer *printer, AdForm form)
{
    if (form != FORM_LONG || printer->form == FORM_NONE)
        printer->form = form;
}

void printer_add_attributes(Printer *printer, const char *list)
{
    g_auto(GStrv) names = g_strsplit_set(list, ", \t\r\n", -1);

    for (char **name = names; *name; name++) {
        if (**name)
            g_array_append_vals(printer->attributes, &(Reference){.name = name_intern(*name)}, 1);
    }
}

bool printer_is_chosen(const Printer *printer)
{
    return printer->form || printer->items->len;
}

const GArray *printer_attributes(const Printer *printer)
{
    return printer->form || printer->reads & READS_UNNAMED ? NULL : printer->attributes;
}

static bool is_wanted(const Printer *printer, Name name)
{
    for (guint i = 0; i < printer->attributes->len; i++) {
        if (name_equal(g_array_index(printer->attributes, Reference, i).name, name))
            return true;
    }
    return false;
}

/* The wanted attributes, spelt as the ad spells them. */
static Ad *project(const Printer *printer, const Ad *ad)
{
    Ad *projection = ad_new(NULL);

    for (; ad; ad = ad_parent(ad)) {
        for (size_t i = 0; i < ad_size(ad); i++) {
            const Attribute *attribute = ad_attribute(ad, i);
            if (is_wanted(printer, attribute->name) && !ad_lookup(projection, attribute->name))
                ad_set(projection, attribute->name, expr_ref(attribute->expr));
        }
    }
    return projection;
}

/* JSON escapes the newlines in a string, so those that remain are only layout. */
static void join_lines(GString *text)
{
    size_t length = 0;

    for (const char *at = text->str; *at;) {
        if (*at == '\n')
            at += strspn(at, "\n ");
        else
            text->str[length++] = *at++;
    }
    g_string_truncate(text, length);
}

static void append_json_line(GString *out, const Ad *ad)
{
    ad_print_json(out, ad);
    join_lines(out);
}

static void append_new_syntax(GString *out, const Ad *ad)
{
    g_autoptr(Ad) flat = ad_flatten(ad);

    value_print(out, &(Value){.type = VALUE_AD, .ad = flat}, SYNTAX_NEW);
}

static const struct {
    void (*append)(GString *out, const Ad *ad);
    const char *begin, *between, *end;
} forms[] = {
    [FORM_LONG] = {ad_print_long, "", "", ""},
    [FORM_JSON] = {ad_print_json, "[\n", ",\n", "]\n"},
    [FORM_JSON_LINES] = {append_json_line, "", "", ""},
    [FORM_XML] = {ad_print_xml, AD_XML_BEGIN, "", AD_XML_END},
    [FORM_NEW] = {append_new_syntax, "{\n", ",\n", "}\n"},
};

static void append_whole(GString *out, const Printer *printer, const Ad *ad)
{
    g_autoptr(Ad) shown = printer->attributes->len ? project(printer, ad) : ad_ref(ad);

    g_string_append(out, printer->count ? forms[printer->form].between : forms[printer->form].begin);
    forms[printer->form].append(out, shown);
    g_string_append_c(out, '\n');
}

static void append_values(GString *out, const Printer *printer, const Ad *ad)
{
    g_string_append(out, printer->spacing.before);
    for (guint i = 0; i < printer->items->len; i++) {
        const Item *item = &g_array_index(printer->items, Item, i);
        if (i)
            g_string_append(out, printer->spacing.gap);
        if (item->shows_label)
            g_string_append(g_string_append(out, item->label), " = ");
        field_print(out, item->field, ad);
    }
    g_string_append(out, printer->spacing.after);
}

static Grid *headed_grid(Printer *printer)
{
    if (printer->grid)
        return printer->grid;
    printer->columns = g_new0(Column, printer->items->len + 1);
    for (guint i = 0; i < printer->items->len; i++) {
        const char *label = g_array_index(printer->items, Item, i).label;
        printer->columns[i] = (Column){.heading = g_str_equal(label, "ID") ? " ID" : label, .width = -1};
    }
    printer->grid = grid_new(printer->columns, printer->spacing.gap, 0);
    grid_add_headings(printer->grid);
    return printer->grid;
}

static void print_under_headings(Printer *printer, const Ad *ad)
{
    g_auto(GStrv) cells = g_new0(char *, printer->items->len + 1);

    for (guint i = 0; i < printer->items->len; i++) {
        GString *cell = g_string_new(NULL);
        field_print(cell, g_array_index(printer->items, Item, i).field, ad);
        cells[i] = g_string_free(cell, FALSE);
    }
    grid_add(headed_grid(printer), (const char *const *)cells);
}

void printer_print(const Ad *ad, void *data)
{
    Printer *printer = data;
    GString *text = g_string_truncate(printer->text, 0);

    if (printer->form)
        append_whole(text, printer, ad);
    else if (printer->has_headings)
        print_under_headings(printer, ad);
    else
        append_values(text, printer, ad);
    fwrite(text->str, 1, text->len, stdout);
    printer->count++;
}

void printer_finish(Printer *printer, bool empty_list)
{
    if (printer->form && (printer->count || empty_list || printer->form == FORM_XML))
        printf("%s%s", printer->count ? "" : forms[printer->form].begin, forms[printer->form].end);
    if (!printer->form && printer->has_headings)
        headed_grid(printer);
    g_clear_pointer(&printer->grid, grid_free);
}
