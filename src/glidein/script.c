#include "glidein/script.h"
#include "base/home.h"
#include "base/self.h"
#include "glidein/posting.h"
#include "glidein/slurm.h"

/* Slurm may give more than was asked for, such as whole cores or a whole node. */
static const char SIZE[] = "export _CONDOR_NUM_CPUS=\"${SLURM_CPUS_ON_NODE:-$cpus}\"\n"
                           "export _CONDOR_MEMORY=\"${SLURM_MEM_PER_NODE:-$memory}\"\n";

/* A node's other GPUs may be in sight, but are not the worker's. A number in CUDA's list is called CUDA0 in an ad. */
static const char GPUS[] =
    "if [ -n \"$SLURM_JOB_GPUS$SLURM_GPUS_ON_NODE\" ]; then\n"
    "    gpus=$(printf '%s\\n' \"$CUDA_VISIBLE_DEVICES\" | sed -E 's/(^|,)([0-9])/\\1CUDA\\2/g')\n"
    "    export _CONDOR_MACHINE_RESOURCE_GPUs=\"${gpus:-$SLURM_GPUS_ON_NODE}\"\n"
    "else\n"
    "    export CUDA_VISIBLE_DEVICES= _CONDOR_MACHINE_RESOURCE_GPUs=0\n"
    "fi\n";

/* Slurm would fail the job on a node that cannot open its --output. */
static const char LOG[] = "[ -w \"${log%/*}\" ] && exec >\"$log\" 2>&1\n";

/* The node need not see the server's home. printf is built into the shell, so the token shows in no process list. */
static const char BY_TOKEN[] = "folder=$(mktemp -d \"${TMPDIR:-/tmp}/kuntur-XXXXXXXX\") || exit\n"
                               "trap 'rm -rf \"$folder\"' EXIT\n"
                               "(umask 077 && printf '%s\\n' \"$token\" >\"$folder/token\") || exit\n"
                               "chmod 711 \"$folder\"\n"
                               "KUNTUR_HOME=$folder \"$program\" worker --name \"$name\" --join \"$folder/token\" &\n";

static const char BY_SOCKET[] = "trap 'rm -rf \"$folder\"' EXIT\n"
                                "KUNTUR_HOME=$home _CONDOR_EXECUTE=$folder \"$program\" worker --name \"$name\" &\n";

/* The shell outlives the worker, since Slurm kills whatever is left when the script ends. */
static const char WATCH[] = "worker=$!\n"
                            "trap 'kill \"$worker\" 2>/dev/null; wait \"$worker\"; exit' TERM INT\n"
                            "wait \"$worker\"\n";

static void set_text(GString *script, const char *variable, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);

    g_string_append_printf(script, "%s=%s\n", variable, quoted);
}

static void set_number(GString *script, const char *variable, int64_t value)
{
    g_string_append_printf(script, "%s=%" G_GINT64_FORMAT "\n", variable, value);
}

const char *script_program(void)
{
    static char *path;

    if (!path)
        path = self_path(NULL);
    return path ? path : "kuntur";
}

char *script_write(const GlideinKind *kind, const ScriptSetting *setting)
{
    /* The unset keeps a variable that the server happens to export from carrying the token to the worker. */
    GString *script = g_string_new("#!/bin/sh\nunset token\n");
    g_autofree char *folder = home_worker_directory(setting->name);

    if (!slurm_names_output(kind)) {
        set_text(script, "log", setting->log);
        g_string_append(script, LOG);
    }
    set_text(script, "program", script_program());
    set_text(script, "name", setting->name);
    set_number(script, "cpus", kind->cpus);
    set_number(script, "memory", kind->memory);
    set_text(script, "export _CONDOR_FILESYSTEM_DOMAIN", setting->domain);
    set_text(script, "export " POSTING_KIND, kind->name);
    set_number(script, "export " POSTING_TIME, kind->time);
    set_number(script, "export " POSTING_IDLE, kind->idle);
    g_string_append(g_string_append(script, SIZE), GPUS);
    if (setting->token) {
        set_text(script, "token", setting->token);
    } else {
        set_text(script, "home", home_directory());
        set_text(script, "folder", folder);
    }
    g_string_append(script, setting->token ? BY_TOKEN : BY_SOCKET);
    return g_string_free(g_string_append(script, WATCH), FALSE);
}
