#include "glidein/postmortem.h"
#include "base/fd.h"
#include "base/home.h"
#include "glidein/subprocess.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

char *postmortem_folder(void)
{
    return home_file("glideins");
}

static char *log_path(const char *name, const char *suffix)
{
    g_autofree char *folder = postmortem_folder();

    return g_strconcat(folder, "/", name, suffix, NULL);
}

char *postmortem_log(const Allocation *allocation)
{
    return log_path(allocation->name, ".log");
}

char *postmortem_examine(const Allocation *allocation)
{
    g_autofree char *path = postmortem_log(allocation);
    g_autofree char *kept = log_path(allocation->squad->kind->name, ".failed");
    g_auto(Fd) log = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    g_autofree char *words = log >= 0 ? subprocess_last_words(log) : NULL;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "Slurm job %" G_GINT64_FORMAT " ended %s its worker joined", allocation->id,
                    isnan(allocation->joined_time) ? "before" : "soon after");
    if (allocation->reason && !g_str_equal(allocation->reason, "None"))
        g_string_append_printf(text, " (%s)", allocation->reason);
    if (words && rename(path, kept) == 0)
        g_string_append_printf(text, "; %s %s%s", kept, *words ? "ends: " : "is empty", words);
    else if (slurm_names_output(allocation->squad->kind))
        g_string_append(text, "; see the file that sbatch's --output names");
    else
        g_string_append_printf(text, "; it wrote no %s (if nodes lack that folder, give sbatch an --output)", path);
    if (!allocation->token && isnan(allocation->joined_time))
        g_string_append(text, "; without SERVER_LISTEN, only a worker on this machine can join");
    return g_string_free(text, FALSE);
}

void postmortem_discard(const Allocation *allocation)
{
    g_autofree char *path = postmortem_log(allocation);

    unlink(path);
}
