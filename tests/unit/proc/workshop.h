/* A temporary folder, and programs that run in it. */
#pragma once
#include "proc/spawn.h"

#include <stdbool.h>

/* Creates the folder and enters it, and back. */
void workshop_open(void);
void workshop_close(void);

void write_file(const char *name, const char *text, int mode);
char *read_file(const char *name);
bool exists(const char *name);

/* Runs the file with its output and errors in `out`, and a scratch folder of its own. */
Program *program_from_file(const char *path);
Program *program_from_shell(const char *code);
