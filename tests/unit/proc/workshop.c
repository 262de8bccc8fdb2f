#include "workshop.h"
#include "proc/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

static char *folder;

void workshop_open(void)
{
    folder = g_dir_make_tmp("kuntur-proc-XXXXXX", NULL);
    g_assert_nonnull(folder);
    g_assert_no_errno(chdir(folder));
}

void workshop_close(void)
{
    g_assert_no_errno(chdir("/"));
    g_assert_true(scratch_delete(folder, NULL));
    g_clear_pointer(&folder, g_free);
}

void write_file(const char *name, const char *text, int mode)
{
    g_assert_true(g_file_set_contents_full(name, text, -1, G_FILE_SET_CONTENTS_NONE, mode, NULL));
}

char *read_file(const char *name)
{
    char *text = NULL;

    return g_file_get_contents(name, &text, NULL, NULL) ? text : g_strdup("");
}

bool exists(const char *name)
{
    struct stat status;

    return lstat(name, &status) == 0;
}

static Program *new_program(const char *const *arguments)
{
    static int count;
    Program *program = g_new(Program, 1);

    *program = (Program){
        .directory = g_strdup(folder),
        .input = g_strdup("/dev/null"),
        .output = g_strdup("out"),
        .errors = g_strdup("out"),
        .scratch = g_strdup_printf("%s/scratch%d", folder, ++count),
        .job_ad = g_strdup("ProcId = 0\n"),
        .machine_ad = g_strdup("Cpus = 1\n"),
        .arguments = g_strdupv((char **)arguments),
        .environment = g_strsplit("PATH=/usr/bin:/bin", " ", -1),
    };
    return program;
}

Program *program_from_file(const char *path)
{
    return new_program((const char *[]){path, NULL});
}

Program *program_from_shell(const char *code)
{
    return new_program((const char *[]){"/bin/sh", "-c", code, NULL});
}
