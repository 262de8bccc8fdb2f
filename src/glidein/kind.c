#include "glidein/kind.h"
#include "base/printable.h"
#include "glidein/posting.h"
#include "job/attr.h"
#include "job/words.h"

enum { LONGEST_NAME = 40, LONGEST_ARGUMENTS = 65536, DAY = 86400, YEAR = 365 * DAY };

static const struct {
    const char *attribute, *flag, *range;
    size_t offset;
    int64_t least, most;
} NUMBERS[] = {
    {"Cpus", "--cpus", "1 to 65000", offsetof(GlideinKind, cpus), 1, 65000},
    {"Memory", "--memory", "1M to 1024T", offsetof(GlideinKind, memory), 1, 1 << 30},
    {"TimeLimit", "--time", "10s to 365d", offsetof(GlideinKind, time), 10, YEAR},
    {"Max", "--max", "1 to 10000", offsetof(GlideinKind, most), 1, 10000},
    {"IdleTime", "--idle", "1s to 365d", offsetof(GlideinKind, idle), 1, YEAR},
};

/* It becomes part of the names of a Slurm job, a worker and a file. */
static bool check_name(const char *name, GError **error)
{
    size_t length = strspn(name, PLAIN_CHARACTERS);

    if (g_ascii_isalnum(*name) && !name[length] && length <= LONGEST_NAME)
        return true;
    return fail(error,
                "\"%.80s\" cannot be a glide-in's name; give up to %d letters, digits, dots, dashes and underscores, "
                "with a letter or digit first",
                name, LONGEST_NAME);
}

static bool read_numbers(GlideinKind *kind, const Ad *ad, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++) {
        int64_t value = ad_get_int(ad, name_intern(NUMBERS[i].attribute), 0);
        if (value < NUMBERS[i].least || value > NUMBERS[i].most)
            return fail(error, "a glide-in needs %s, from %s", NUMBERS[i].flag, NUMBERS[i].range);
        G_STRUCT_MEMBER(int64_t, kind, NUMBERS[i].offset) = value;
    }
    return true;
}

static GStrv read_arguments(const Ad *ad, GError **error)
{
    if (strlen(ad_get_string(ad, ATTR(Arguments), "")) <= LONGEST_ARGUMENTS)
        return job_arguments(ad, error);
    fail(error, "the arguments for sbatch are longer than %d bytes; give fewer", LONGEST_ARGUMENTS);
    return NULL;
}

GlideinKind *glidein_kind_read(const Ad *ad, GError **error)
{
    g_autoptr(GlideinKind) kind = g_new0(GlideinKind, 1);

    kind->name = g_strdup(ad_get_string(ad, ATTR(Name), ""));
    if (!check_name(kind->name, error) || !read_numbers(kind, ad, error) ||
        !(kind->arguments = read_arguments(ad, error)))
        return NULL;
    return g_steal_pointer(&kind);
}

void glidein_kind_free(GlideinKind *kind)
{
    g_free(kind->name);
    g_strfreev(kind->arguments);
    g_free(kind);
}

Ad *glidein_kind_write(const GlideinKind *kind)
{
    Ad *ad = ad_new(NULL);
    g_autofree char *arguments = words_join((const char *const *)kind->arguments);

    ad_set_string(ad, ATTR(Name), kind->name);
    ad_set_string(ad, ATTR(Arguments), arguments);
    for (size_t i = 0; i < G_N_ELEMENTS(NUMBERS); i++)
        ad_set_int(ad, name_intern(NUMBERS[i].attribute), G_STRUCT_MEMBER(int64_t, kind, NUMBERS[i].offset));
    return ad;
}

Ad *glidein_kind_model(const GlideinKind *kind, const Ad *worker)
{
    g_autofree char *slot = g_strconcat("slot1@", kind->name, NULL);
    g_autofree char *end = g_strdup_printf("time() + %" G_GINT64_FORMAT, posting_longest_job(kind->time));
    Ad *model = ad_flatten(worker);

    ad_set_string(model, ATTR(Machine), kind->name);
    ad_set_string(model, ATTR(Name), slot);
    posting_stamp(model, kind->name, expr_parse(end, SYNTAX_OLD, NULL));
    return model;
}
