/* PCRE2's own match limit starts afresh at each position in the subject, so it cannot bound a search. Patterns are
 * compiled with a callout before each item instead, and the callout charges the evaluation. */
#include "classad/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    CACHE_SIZE = 256,
    LONGEST_SOURCE = 64 << 10, /* PCRE2 cannot compile much over half of this */
    HEAP_LIMIT_KIB = 32 << 10,
    GROUP_COUNT = 10,
    SEARCH_STEPS = 10,
    FIRST_ALLOWANCE = 256,
    WIDE_RANGE_STEPS = 400000,
    SCAN_STEP_BYTES = 256, /* for a scan that may happen, and that is as quick as memchr if it does */
};

struct Pattern {
    pcre2_code *code;
    bool has_callouts; /* they make the code five times as long, which a pattern of many kilobytes has no room for */
    size_t reach;      /* the most that one item can read of the subject and then fail, unseen by any callout */
    size_t item_steps; /* all the groups are copied at each point that the search may come back to */
};

typedef struct {
    Evaluation *evaluation;
    const Pattern *pattern;
    const char *subject;
    size_t length;
    size_t position; /* at the last callout */
    size_t groups[GROUP_COUNT][2];
} Search;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_context, pcre2_match_context_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pcre2_match_data, pcre2_match_data_free)

static void clear_pattern(void *pattern)
{
    pcre2_code_free(((Pattern *)pattern)->code);
}

void pattern_unref(Pattern *pattern)
{
    g_rc_box_release_full(pattern, clear_pattern);
}

static uint32_t pattern_info(const Pattern *pattern, uint32_t what)
{
    uint32_t answer = 0;

    pcre2_pattern_info(pattern->code, what, &answer);
    return answer;
}

/* Such an item is a back reference, or has a count, as a{1000} does. */
static size_t measure_reach(const Pattern *pattern, const char *source)
{
    size_t reach = pattern_info(pattern, PCRE2_INFO_BACKREFMAX) ? SIZE_MAX : 0;

    for (const char *brace = source; (brace = strchr(brace, '{')); brace++)
        reach = MAX(reach, g_ascii_strtoull(brace + 1, NULL, 10));
    return reach;
}

static Pattern *compile(const char *source, uint32_t flags)
{
    g_autoptr(Pattern) pattern = g_rc_box_new0(Pattern);
    PCRE2_SIZE offset;
    int fault;

    pattern->code =
        pcre2_compile((PCRE2_SPTR)source, strlen(source), flags | PCRE2_AUTO_CALLOUT, &fault, &offset, NULL);
    pattern->has_callouts = pattern->code != NULL;
    if (!pattern->code)
        pattern->code = pcre2_compile((PCRE2_SPTR)source, strlen(source), flags, &fault, &offset, NULL);
    if (!pattern->code)
        return NULL;
    pattern->item_steps = 1 + pattern_info(pattern, PCRE2_INFO_CAPTURECOUNT) / 16;
    pattern->reach = measure_reach(pattern, source);
    return g_steal_pointer(&pattern);
}

static uint32_t flags_for(const char *options)
{
    return (strpbrk(options, "iI") ? PCRE2_CASELESS : 0) | (strpbrk(options, "mM") ? PCRE2_MULTILINE : 0) |
           (strpbrk(options, "sS") ? PCRE2_DOTALL : 0) | (strpbrk(options, "xX") ? PCRE2_EXTENDED : 0);
}

/* To ignore case in a range such as [a-\x{10ffff}], PCRE2 looks up every character in it. */
static size_t compiling_steps(const char *source)
{
    size_t steps = strlen(source);

    for (const char *dash = strstr(source, "(*UTF"); dash && (dash = strchr(dash + 1, '-'));)
        steps += dash[1] == '\\' || (unsigned char)dash[1] >= 0xF0 ? WIDE_RANGE_STEPS : WIDE_RANGE_STEPS / 100;
    return steps;
}

Pattern *pattern_get(Evaluation *evaluation, const char *source, const char *options)
{
    static GHashTable *cache; /* flags and source -> Pattern */
    uint32_t flags = flags_for(options);

    /* Compiling is paid for even when the cache saves it, so that no result depends on what was evaluated before. */
    if (strlen(source) > LONGEST_SOURCE)
        evaluation_abandon(evaluation, "has a regular expression longer than the limit of 64 KiB");
    if (!evaluation_spend(evaluation, compiling_steps(source)))
        return NULL;
    if (!cache)
        cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pattern_unref);

    g_autofree char *key = g_strdup_printf("%x/%s", flags, source);
    Pattern *pattern = g_hash_table_lookup(cache, key);
    if (!pattern && (pattern = compile(source, flags))) {
        if (g_hash_table_size(cache) == CACHE_SIZE)
            g_hash_table_remove_all(cache);
        g_hash_table_insert(cache, g_steal_pointer(&key), pattern);
    }
    return pattern ? g_rc_box_acquire(pattern) : NULL;
}

static int charge_item(pcre2_callout_block *block, void *data)
{
    Search *search = data;
    size_t here = block->current_position;
    size_t read =
        (here > search->position ? here - search->position : 0) + MIN(search->pattern->reach, search->length - here);

    search->position = here;
    return evaluation_spend(search->evaluation, search->pattern->item_steps + read / EVAL_STEP_BYTES)
               ? 0
               : PCRE2_ERROR_CALLOUT;
}

/* Without callouts, the worst case under a match limit is paid in advance, and the limit grows until it is enough. */
static int run_match(Search *search, size_t start, uint32_t flags, pcre2_match_data *data)
{
    g_autoptr(pcre2_match_context) context = pcre2_match_context_create(NULL);
    const Pattern *pattern = search->pattern;
    size_t positions = pattern_info(pattern, PCRE2_INFO_ALLOPTIONS) & PCRE2_ANCHORED ? 1 : search->length - start + 1;
    size_t step = pattern->item_steps + search->length / SCAN_STEP_BYTES;
    int outcome = PCRE2_ERROR_MATCHLIMIT;

    pcre2_set_heap_limit(context, HEAP_LIMIT_KIB);
    pcre2_set_callout(context, charge_item, search);
    if (pattern->has_callouts)
        return pcre2_match(pattern->code, (PCRE2_SPTR)search->subject, search->length, start, flags, data, context);
    for (uint32_t allowance = FIRST_ALLOWANCE; outcome == PCRE2_ERROR_MATCHLIMIT; allowance *= 4) {
        if (!evaluation_spend(search->evaluation, allowance * positions * step))
            break;
        pcre2_set_match_limit(context, allowance);
        outcome = pcre2_match(pattern->code, (PCRE2_SPTR)search->subject, search->length, start, flags, data, context);
    }
    return outcome;
}

/* Fills in the groups; one that took no part is empty. */
static bool find(Search *search, size_t start, uint32_t flags)
{
    g_autoptr(pcre2_match_data) data = pcre2_match_data_create(GROUP_COUNT, NULL);
    int outcome = run_match(search, start, flags, data);
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(data);

    if (outcome < PCRE2_ERROR_NOMATCH)
        evaluation_abandon(search->evaluation, "has a regular expression that needs more than the limit of 32 MiB");
    if (!evaluation_spend(search->evaluation, SEARCH_STEPS) || outcome < 0)
        return false;
    for (int i = 0; i < GROUP_COUNT; i++) {
        bool took_part = (i < outcome || outcome == 0) && offsets[2 * i] != PCRE2_UNSET;
        search->groups[i][0] = took_part ? offsets[2 * i] : 0;
        search->groups[i][1] = took_part ? offsets[2 * i + 1] : 0;
    }
    return true;
}

bool pattern_matches(Evaluation *evaluation, Pattern *pattern, const char *subject)
{
    Search search = {evaluation, pattern, subject, .length = strlen(subject)};

    return evaluation_spend_bytes(evaluation, search.length) && find(&search, 0, 0);
}

static bool append_substitute(GString *out, const Search *search, const char *text)
{
    for (const char *at = text; *at; at++) {
        int group = *at == '\\' ? g_ascii_digit_value(at[1]) : -1;
        if (group < 0) {
            g_string_append_c(out, *at);
            continue;
        }
        size_t length = search->groups[group][1] - search->groups[group][0];
        if (group > (int)pattern_info(search->pattern, PCRE2_INFO_CAPTURECOUNT) ||
            !evaluation_spend(search->evaluation, 1 + length / EVAL_STEP_BYTES))
            return false;
        g_string_append_len(out, search->subject + search->groups[group][0], length);
        at++;
    }
    return evaluation_spend_bytes(search->evaluation, strlen(text));
}

Value pattern_substitute(Evaluation *evaluation, Pattern *pattern, const char *subject, const Substitute *substitute)
{
    Search search = {evaluation, pattern, subject, .length = strlen(subject)};
    g_autoptr(GString) out = g_string_new(NULL);
    const size_t *match = search.groups[0];
    bool is_utf = pattern_info(pattern, PCRE2_INFO_ALLOPTIONS) & PCRE2_UTF;
    size_t done = 0;

    for (uint32_t flags = 0; find(&search, done, flags);) {
        if (substitute->keeps_rest)
            g_string_append_len(out, subject + done, match[0] - done);
        if (!append_substitute(out, &search, substitute->text))
            return ERROR_VALUE;
        done = match[1];
        if (!substitute->every_match)
            break;
        flags = match[0] == match[1] ? PCRE2_NOTEMPTY_ATSTART : 0;
        /* Each search may scan the rest for a first letter, and checks it all if the pattern turns UTF on. */
        evaluation_spend(evaluation, (search.length - done) / (is_utf ? EVAL_STEP_BYTES : SCAN_STEP_BYTES));
    }
    if (substitute->keeps_rest)
        g_string_append(out, subject + done);
    return value_of_text(out->str, out->len);
}
