#include "job/tag.h"
#include "classad/choice.h"
#include "classad/inspect.h"
#include "job/attr.h"

/* A tag is a family above this many bits of digest. */
enum { DIGEST_BITS = 56 };

/* A value that only evaluation can compare, such as an expression, gets this digest, which every search includes. */
enum { OPAQUE = 0 };

/* More tags than this take longer to look up than a server's loop should wait. */
enum { MOST_CLUES = 256 };

/* The lower a family, the fewer jobs tend to share one of its tags. */
static const struct {
    const Name *name;
    int64_t family;
} tagged[MOST_JOB_TAGS] = {
    {&ATTR(ClusterId), 1},       {&ATTR(DAGManJobId), 2}, {&ATTR(JobBatchName), 3}, {&ATTR(AcctGroupUser), 4},
    {&ATTR(AccountingGroup), 5}, {&ATTR(Owner), 6},       {&ATTR(User), 6},
};

static Tag tag_of(int64_t family, uint64_t digest)
{
    return family << DIGEST_BITS | (int64_t)(digest & (((uint64_t)1 << DIGEST_BITS) - 1));
}

/* FNV-1a. It ignores case, as == does, and any domain, so that one tag serves for Owner and User. */
static uint64_t digest_text(const char *text)
{
    uint64_t digest = 0xcbf29ce484222325;

    for (; *text && *text != '@'; text++)
        digest = (digest ^ (unsigned char)g_ascii_tolower(*text)) * 0x100000001b3;
    return digest;
}

static uint64_t digest_of(const Expr *expr)
{
    Value value;

    if (!expr_as_literal(expr, &value))
        return OPAQUE;
    if (value.type == VALUE_STRING)
        return digest_text(value.string);
    return value.type == VALUE_INT ? (uint64_t)value.integer : OPAQUE;
}

size_t job_tags(const Ad *job, Tag tags[MOST_JOB_TAGS])
{
    size_t count = 0;

    for (size_t i = 0; i < MOST_JOB_TAGS; i++) {
        const Expr *expr = ad_lookup(job, *tagged[i].name);
        if (!expr)
            continue;
        tags[count] = tag_of(tagged[i].family, digest_of(expr));
        count += !count || tags[count] != tags[count - 1];
    }
    return count;
}

/* Reading a constraint. Each of these gives the tags of which a job must have one, sorted; NULL if it cannot tell. */

static GArray *tags_of_test(const Expr *test);

static int compare_tags(const void *first, const void *second)
{
    Tag a = *(const Tag *)first, b = *(const Tag *)second;

    return (a > b) - (a < b);
}

static GArray *tags_of_options(int64_t family, const GPtrArray *options)
{
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(Tag));

    g_array_append_vals(tags, &(Tag){tag_of(family, OPAQUE)}, 1);
    for (guint i = 0; i < options->len; i++) {
        uint64_t digest = digest_of(options->pdata[i]);
        if (digest == OPAQUE || tags->len == MOST_CLUES)
            return NULL;
        g_array_append_vals(tags, &(Tag){tag_of(family, digest)}, 1);
    }
    g_array_sort(tags, compare_tags);
    return g_steal_pointer(&tags);
}

static GArray *tags_of_comparison(const Expr *test)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    Value value;

    if (expr_as_literal(test, &value) && value.type == VALUE_BOOL && !value.boolean)
        return g_array_new(FALSE, FALSE, sizeof(Tag));
    for (size_t i = 0; i < MOST_JOB_TAGS; i++) {
        if (expr_as_choice(test, *tagged[i].name, options))
            return tags_of_options(tagged[i].family, options);
    }
    return NULL;
}

static GArray *tags_of_any(const GPtrArray *alternatives)
{
    g_autoptr(GArray) tags = g_array_new(FALSE, FALSE, sizeof(Tag));

    for (guint i = 0; i < alternatives->len; i++) {
        g_autoptr(GArray) more = tags_of_test(alternatives->pdata[i]);
        if (!more)
            return NULL;
        for (guint k = 0; k < more->len; k++) {
            if (!g_array_binary_search(tags, &g_array_index(more, Tag, k), compare_tags, NULL))
                g_array_sort(g_array_append_val(tags, g_array_index(more, Tag, k)), compare_tags);
        }
        if (tags->len > MOST_CLUES)
            return NULL;
    }
    return g_steal_pointer(&tags);
}

static Tag broadest(const GArray *tags)
{
    if (!tags)
        return INT64_MAX;
    return tags->len ? g_array_index(tags, Tag, tags->len - 1) : 0;
}

static GArray *tags_of_all(const GPtrArray *clauses)
{
    GArray *best = NULL;

    for (guint i = 0; i < clauses->len; i++) {
        g_autoptr(GArray) tags = tags_of_test(clauses->pdata[i]);
        if (broadest(tags) < broadest(best)) {
            g_clear_pointer(&best, g_array_unref);
            best = g_steal_pointer(&tags);
        }
    }
    return best;
}

static GArray *tags_of_test(const Expr *test)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new();

    expr_split_and(test, operands);
    if (operands->len > 1)
        return tags_of_all(operands);
    g_ptr_array_set_size(operands, 0);
    expr_split_or(test, operands);
    return operands->len > 1 ? tags_of_any(operands) : tags_of_comparison(test);
}

/* The one number that a clause allows for that part of a job's id, else the fallback. */
static int32_t pinned(const GPtrArray *clauses, Name name, int32_t fallback)
{
    for (guint i = 0; i < clauses->len; i++) {
        g_autoptr(GPtrArray) options = g_ptr_array_new();
        Value value;
        if (expr_as_choice(clauses->pdata[i], name, options) && options->len == 1 &&
            expr_as_literal(options->pdata[0], &value) && value.type == VALUE_INT && value.integer >= 0 &&
            value.integer < INT32_MAX)
            return (int32_t)value.integer;
    }
    return fallback;
}

Clues clues_read(const Expr *constraint)
{
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();

    if (constraint)
        expr_split_and(constraint, clauses);
    return (Clues){tags_of_all(clauses),
                   {pinned(clauses, ATTR(ClusterId), 0), pinned(clauses, ATTR(ProcId), WHOLE_CLUSTER)}};
}

void clues_clear(Clues *clues)
{
    g_clear_pointer(&clues->tags, g_array_unref);
}

bool clues_fit(const Clues *clues, const Ad *job)
{
    if (!clues->tags)
        return true;
    for (size_t i = 0; i < MOST_JOB_TAGS && clues->tags->len; i++) {
        bool is_asked = tagged[i].family >= g_array_index(clues->tags, Tag, 0) >> DIGEST_BITS &&
                        tagged[i].family <= broadest(clues->tags) >> DIGEST_BITS;
        const Expr *expr = is_asked ? ad_lookup(job, *tagged[i].name) : NULL;
        if (expr &&
            g_array_binary_search(clues->tags, &(Tag){tag_of(tagged[i].family, digest_of(expr))}, compare_tags, NULL))
            return true;
    }
    return false;
}
