/* The HTCondor release whose behaviour Kuntur follows, in the form that workflow engines parse.
 * The build defines KUNTUR_VERSION. */
#pragma once

#define CONDOR_VERSION_NUMBER "25.14.1"
#define CONDOR_VERSION_STRING \
    "$CondorVersion: " CONDOR_VERSION_NUMBER " 2026-10-16 BuildID: Kuntur-" KUNTUR_VERSION " $"
