#include "sched/reason.h"

#include <string.h>

#define AS_WORDING(name, word, phrase) {word, phrase},

static const struct {
    const char *word, *phrase;
} wordings[] = {WAIT_REASONS(AS_WORDING)};

const char *wait_reason_word(WaitReason reason)
{
    return wordings[reason].word;
}

WaitReason wait_reason_named(const char *word)
{
    WaitReason reason = 0;

    while (reason < WAIT_REASON_COUNT && strcmp(wordings[reason].word, word) != 0)
        reason++;
    return reason;
}

const char *wait_reason_phrase(const char *word)
{
    WaitReason reason = wait_reason_named(word);

    return reason < WAIT_REASON_COUNT ? wordings[reason].phrase : word;
}
