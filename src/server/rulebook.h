/* The configuration in force, with what the server has parsed from it. The server has one, whose contents a reconfig
 * replaces whole, so nothing may keep a pointer into it. */
#pragma once
#include "eventlog/format.h"
#include "job/rules.h"
#include "server/addresses.h"
#include "submit/admission.h"

typedef struct {
    Config *config;
    JobRules *job_rules;
    Admission *admission;
    EventlogStyle job_log_style;
    EventlogStyle pool_log_style;
    char *pool_log; /* NULL if there is none */
    Addresses addresses;
} Rulebook;

/* Puts the configuration in force, in a rulebook that may be zeroed and that an error leaves as it was. Takes over the
 * configuration either way. */
bool rulebook_adopt(Rulebook *rulebook, Config *config, GError **error);
void rulebook_clear(Rulebook *rulebook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rulebook, rulebook_clear)

/* For one call of submit/admission.h. Clearing them logs the faults. */
AdmissionNotes notes_new(void);
void notes_clear(AdmissionNotes *notes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AdmissionNotes, notes_clear)
