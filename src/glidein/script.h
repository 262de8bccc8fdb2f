/* The batch script that runs a worker in an allocation. */
#pragma once
#include "glidein/kind.h"

typedef struct {
    const char *name;   /* the worker's */
    const char *domain; /* the server's FILESYSTEM_DOMAIN */
    const char *log;    /* where the worker writes, if the node has that folder and sbatch has no --output */
    const char *token;  /* NULL to use the socket in the home */
} ScriptSetting;

/* The path of this program, which the nodes must have too. After an upgrade it leads to the new one. */
const char *script_program(void);

/* Every text is quoted. The token is in no command's arguments or environment. The caller frees the script. */
char *script_write(const GlideinKind *kind, const ScriptSetting *setting);
