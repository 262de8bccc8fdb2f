/* Policy expressions that gave an error. Each setting is reported once, since it may fail again at every decision. */
#pragma once
#include "classad/eval.h"

typedef struct Faults Faults;

Faults *faults_new(void);
void faults_free(Faults *faults);

/* "SETTING is an error for SUBJECT, so OUTCOME". The setting's name must be static. */
void faults_note(Faults *faults, const char *setting, const char *subject, const char *outcome);

/* A new sentence; NULL if none is left. */
char *faults_take(Faults *faults);

/* Lets each setting be reported once more. */
void faults_forget(Faults *faults);

/* Whether a value that should be a number or a truth is neither that nor undefined. */
bool value_is_faulty(const Value *value);
