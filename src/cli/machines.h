/* The commands that close machines to jobs and open them again. They differ in their flags and in their answer. */
#pragma once
#include "cli/args.h"
#include "job/control.h"

/* A flag whose id is MACHINES_FLAG_MODE plus a MachineMode chooses that mode. */
enum {
    MACHINES_FLAG_NAME = 1,
    MACHINES_FLAG_ALL,
    MACHINES_FLAG_CONSTRAINT,
    MACHINES_FLAG_STARTD,
    MACHINES_FLAG_RESUME,
    MACHINES_FLAG_MODE
};

/* Those that choose the machines for `off` and `on`. */
extern const Flag machines_flags[];

typedef struct {
    MachineMode mode; /* unless a flag chooses another */
    bool needs_name;  /* else no name means this host's machine */
    void (*report)(const char *machine, MachineMode mode);
} MachineCommand;

/* Nothing changes unless every name is that of a machine in the pool. */
int machines_run(const MachineCommand *command, Args *args, GError **error);
