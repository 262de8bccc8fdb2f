/* condor_transform_ads: passes the ads of some files through transforms, and prints what comes of them. */
#include "cli/ad_file.h"
#include "cli/args.h"
#include "cli/printer.h"
#include "config/text.h"
#include "submit/ad_list.h"
#include "submit/transform.h"

#include <stdio.h>

enum { FLAG_RULES = 1, FLAG_JOB_TRANSFORMS, FLAG_IN, FLAG_OUT, FLAG_LONG, FLAG_JSON };

static const Flag flags[] = {
    {FLAG_RULES, "r|ules", "FILE", "apply the rules in FILE; may be repeated"},
    {FLAG_JOB_TRANSFORMS, "jobt|ransforms", "NAMES", "apply the server's JOB_TRANSFORM_<name> for each name"},
    {FLAG_IN, "i|n", "[:OPTIONS] FILE", "read ads from FILE; the option is the form: long, new or json"},
    {FLAG_OUT, "o|ut", "[:OPTIONS] FILE", "write to FILE; the option is the form: long, new, json or xml"},
    {FLAG_LONG, "l|ong", NULL, "read and write `Name = value` lines, as is usual"},
    {FLAG_JSON, "js|on", NULL, "read and write JSON"},
    {0},
};

typedef struct {
    const char *path;
    AdForm form; /* FORM_NONE for the usual one */
} AdPlace;

typedef struct {
    Config *config;
    MacroTable *macros; /* from the command line */
    GPtrArray *transforms;
    GPtrArray *ads;
    GPtrArray *faults;
    GArray *inputs; /* of AdPlace */
    AdPlace output;
    AdForm usual_form;
} Batch;

static void batch_clear(Batch *batch)
{
    g_array_unref(batch->inputs);
    g_ptr_array_unref(batch->faults);
    g_ptr_array_unref(batch->ads);
    g_ptr_array_unref(batch->transforms);
    macro_table_free(batch->macros);
    config_free(batch->config);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Batch, batch_clear)

static bool keep_transform(const Batch *batch, Transform *transform)
{
    if (transform)
        g_ptr_array_add(batch->transforms, transform);
    return transform;
}

static bool add_rules(const Batch *batch, const char *path, GError **error)
{
    g_autofree char *text = text_from_file(path, error);

    return text && keep_transform(batch, transform_new(text, path, batch->macros, TRANSFORM_FOR_TOOL, error));
}

static bool add_job_transforms(const Batch *batch, const char *list, GError **error)
{
    g_auto(GStrv) names = text_split_list(list);

    for (char **name = names; *name; name++) {
        if (!keep_transform(batch,
                            transform_from_config(batch->config, *name, batch->macros, TRANSFORM_FOR_TOOL, error)))
            return false;
    }
    return true;
}

static bool read_place(const Arg *arg, AdPlace *place, GError **error)
{
    static const char *const names[] = {
        [FORM_NONE] = "", [FORM_LONG] = "long", [FORM_JSON] = "json", [FORM_XML] = "xml", [FORM_NEW] = "new"};
    bool is_input = arg->id == FLAG_IN;

    for (AdForm form = FORM_NONE; form < G_N_ELEMENTS(names); form++) {
        if (names[form] && g_ascii_strcasecmp(arg->options, names[form]) == 0 && !(is_input && form == FORM_XML)) {
            *place = (AdPlace){arg->values[0], form};
            return true;
        }
    }
    return fail(error, "%s is not a form that Kuntur %s; use long, new or json", arg->options,
                is_input ? "reads" : "writes");
}

static AdPlace *add_input(const Batch *batch)
{
    g_array_set_size(batch->inputs, batch->inputs->len + 1);
    return &g_array_index(batch->inputs, AdPlace, batch->inputs->len - 1);
}

static bool read_word(Batch *batch, const char *word, GError **error)
{
    g_autofree char *name = g_strchomp(g_strndup(word, strcspn(word, "=")));
    const char *sign = strchr(word, '=');

    if (sign && macro_name_is_valid(name))
        return macro_set(batch->macros, name, sign + 1, &(Origin){"command line", 0}, error);
    add_input(batch)->path = word;
    return true;
}

static bool read_argument(Batch *batch, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_RULES:
        return add_rules(batch, arg->values[0], error);
    case FLAG_JOB_TRANSFORMS:
        return add_job_transforms(batch, arg->values[0], error);
    case FLAG_IN:
        return read_place(arg, add_input(batch), error);
    case FLAG_OUT:
        return read_place(arg, &batch->output, error);
    case ARG_WORD:
        return read_word(batch, arg->text, error);
    default:
        batch->usual_form = arg->id == FLAG_JSON ? FORM_JSON : FORM_LONG;
        return true;
    }
}

static bool read_arguments(Batch *batch, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!read_argument(batch, &arg, error))
            return false;
    }
    if (!batch->transforms->len)
        return fail(error, "there is no transform; name one with -rules or -jobtransforms");
    return batch->inputs->len || fail(error, "there are no ads; name a file of them, or - for standard input");
}

static GPtrArray *new_ad_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
}

static bool read_inputs(const Batch *batch, GError **error)
{
    for (guint i = 0; i < batch->inputs->len; i++) {
        const AdPlace *input = &g_array_index(batch->inputs, AdPlace, i);
        AdForm form = input->form ? input->form : batch->usual_form;
        Sieve sieve = {.passed = batch->ads};
        if (form == FORM_LONG ? !ad_file_read(input->path, false, &sieve, error)
                              : !ad_list_read(input->path, form == FORM_JSON, batch->ads, error))
            return false;
    }
    return true;
}

static bool transform_all(Batch *batch, GError **error)
{
    for (guint i = 0; i < batch->transforms->len; i++) {
        g_autoptr(GPtrArray) sources = g_steal_pointer(&batch->ads);
        batch->ads = new_ad_list();
        for (guint j = 0; j < sources->len; j++) {
            if (!transform_multiply(batch->transforms->pdata[i], sources->pdata[j], batch->ads, batch->faults, error))
                return false;
        }
    }
    return true;
}

static bool print_ads(const Batch *batch, GError **error)
{
    g_autoptr(Printer) printer = printer_new();
    const AdPlace *output = &batch->output;

    if (!g_str_equal(output->path, "-") && !freopen(output->path, "we", stdout))
        return fail_errno(error, "cannot write %s", output->path);
    printer_set_form(printer, output->form ? output->form : batch->usual_form);
    for (guint i = 0; i < batch->ads->len; i++)
        printer_print(batch->ads->pdata[i], printer);
    printer_finish(printer, true);
    return true;
}

static int run(Args *args, GError **error)
{
    Config *config = config_load(READER_SERVER, error);

    if (!config)
        return EXIT_FAILURE;

    g_auto(Batch) batch = {.config = config, .output.path = "-", .usual_form = FORM_LONG};
    batch.macros = macro_table_new(config_macros(config));
    batch.inputs = g_array_new(FALSE, TRUE, sizeof(AdPlace));
    batch.transforms = g_ptr_array_new_with_free_func((GDestroyNotify)transform_free);
    batch.ads = new_ad_list();
    batch.faults = g_ptr_array_new_with_free_func(g_free);
    if (!read_arguments(&batch, args, error) || !read_inputs(&batch, error) || !transform_all(&batch, error) ||
        !print_ads(&batch, error))
        return EXIT_FAILURE;
    for (guint i = 0; i < batch.faults->len; i++)
        fprintf(stderr, "%s: warning: %s\n", args_program(args), (char *)batch.faults->pdata[i]);
    return EXIT_SUCCESS;
}

const Command cmd_transform_ads = {
    .name = "transform_ads",
    .usage = "-rules FILE | -jobtransforms NAMES [FLAGS] [NAME=VALUE...] ADS...",
    .summary = "Try job transforms on ads",
    .examples = "kuntur q -long 12.0 | kuntur transform_ads -jobtransforms BigMemory -\n"
                "kuntur transform_ads -rules site.rules limit=8 jobs.ads",
    .details =
        "Transforms apply in the order given. NAME=VALUE sets a macro for them. A file named - is standard input.\n"
        "A rule that fails is skipped, with a warning. No server is needed.",
    .flags = {flags},
    .run = run,
};
