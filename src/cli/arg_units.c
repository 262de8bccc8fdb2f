#include "cli/arg_units.h"
#include "base/duration.h"
#include "submit/number.h"

bool arg_mebibytes(const Arg *arg, int64_t *size, GError **error)
{
    g_autoptr(GString) text = g_string_new(arg->values[0]);

    g_string_replace(text, "iB", "B", 1); /* the submit language's GB is a GiB */
    if (number_read_size(text->str, MEBIBYTE, size) && *size > 0)
        return true;
    return fail(error, "%s needs a size above zero, such as 500M or 4G, not \"%s\"", arg->text, arg->values[0]);
}

bool arg_seconds(const Arg *arg, int64_t *seconds, GError **error)
{
    if (duration_parse(arg->values[0], seconds, error))
        return true;
    g_prefix_error(error, "%s: ", arg->text);
    return false;
}
