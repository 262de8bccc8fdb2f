#include "sched/limit.h"

#include <math.h>

/* Units are reals, and ten times 0.1 must fit in 1. */
static const double tolerance = 1e-9;

struct Limits {
    const Policy *policy;
    GHashTable *by_name;
    GHashTable *sets; /* by text */
    LimitSet *faulty; /* in neither table */
};

static void free_limit(void *data)
{
    Limit *limit = data;

    g_hash_table_unref(limit->held);
    g_free(limit->name);
    g_free(limit);
}

static Limit *new_limit(const char *name)
{
    Limit *limit = g_new(Limit, 1);

    *limit = (Limit){.name = g_strdup(name), .held = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return limit;
}

/* It needs a unit of a nameless limit that has none. Its own reference keeps it until the table is freed. */
static LimitSet *new_faulty_set(void)
{
    LimitSet *set = g_malloc(sizeof *set + sizeof(LimitUse));

    *set = (LimitSet){.text = g_strdup(""), .references = 1, .count = 1};
    set->uses[0] = (LimitUse){new_limit(""), 1};
    return set;
}

Limits *limits_new(const Policy *policy)
{
    Limits *limits = g_new(Limits, 1);

    *limits = (Limits){policy, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_limit),
                       g_hash_table_new(g_str_hash, g_str_equal), new_faulty_set()};
    return limits;
}

void limits_free(Limits *limits)
{
    free_limit(limits->faulty->uses[0].limit);
    g_free(limits->faulty->text);
    g_free(limits->faulty);
    g_hash_table_unref(limits->by_name);
    g_hash_table_unref(limits->sets);
    g_free(limits);
}

/* "db" of "db.read"; NULL if the name has no dot. */
static char *set_name_of(const Limit *limit)
{
    const char *dot = strrchr(limit->name, '.');

    return dot ? g_strndup(limit->name, dot - limit->name) : NULL;
}

static void size_limit(const Policy *policy, Limit *limit)
{
    g_autofree char *set = set_name_of(limit);
    const double *most = g_hash_table_lookup(policy->limits, limit->name);

    if (!most && set)
        most = g_hash_table_lookup(policy->set_limits, set);
    limit->most = most ? *most : policy->default_limit;
}

char *limit_setting(const Limits *limits, const Limit *limit)
{
    g_autofree char *set = set_name_of(limit);
    g_autofree char *name = NULL;

    if (g_hash_table_contains(limits->policy->limits, limit->name))
        name = g_strconcat(limit->name, "_LIMIT", NULL);
    else if (set && g_hash_table_contains(limits->policy->set_limits, set))
        name = g_strconcat("CONCURRENCY_LIMIT_DEFAULT_", set, NULL);
    return g_ascii_strup(name ? name : "CONCURRENCY_LIMIT_DEFAULT", -1);
}

void limits_follow_policy(Limits *limits)
{
    GHashTableIter iter;
    void *limit;

    g_hash_table_iter_init(&iter, limits->by_name);
    while (g_hash_table_iter_next(&iter, NULL, &limit))
        size_limit(limits->policy, limit);
}

static Limit *find_limit(Limits *limits, const char *name)
{
    Limit *limit = g_hash_table_lookup(limits->by_name, name);

    if (limit)
        return limit;
    limit = new_limit(name);
    size_limit(limits->policy, limit);
    g_hash_table_insert(limits->by_name, limit->name, limit);
    return limit;
}

static int compare_items(const void *a, const void *b)
{
    const char *item = *(const char *const *)a, *other = *(const char *const *)b;
    size_t length = strcspn(item, ":"), other_length = strcspn(other, ":");

    return length != other_length ? (length < other_length ? -1 : 1) : strncmp(item, other, length);
}

/* Items of one name must come in a row; their units add up. */
static void add_use(LimitSet *set, char *item)
{
    char *colon = strchr(item, ':');
    double units = colon ? g_ascii_strtod(colon + 1, NULL) : 1;

    if (colon)
        *colon = '\0';
    if (!*item)
        return;

    Limit *limit = find_limit(set->table, item);
    if (set->count == 0 || set->uses[set->count - 1].limit != limit) {
        set->uses[set->count++].limit = limit;
        limit->sets++;
    }
    set->uses[set->count - 1].units += isfinite(units) && units > 0 ? units : 1;
}

static LimitSet *new_set(Limits *limits, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) items = g_strsplit_set(lower, ", \t\r\n", -1);
    guint count = g_strv_length(items);
    LimitSet *set = g_malloc0(sizeof *set + count * sizeof(LimitUse));

    *set = (LimitSet){.table = limits, .text = g_strdup(text)};
    qsort(items, count, sizeof *items, compare_items);
    for (guint i = 0; i < count; i++)
        add_use(set, items[i]);
    g_hash_table_insert(limits->sets, set->text, set);
    return set;
}

LimitSet *limits_parse(Limits *limits, const Value *value)
{
    if (value->type != VALUE_STRING)
        return value->type == VALUE_UNDEFINED ? NULL : limit_set_ref(limits->faulty);

    LimitSet *known = g_hash_table_lookup(limits->sets, value->string);
    g_autoptr(LimitSet) set = limit_set_ref(known ? known : new_set(limits, value->string));
    return set->count > 0 ? g_steal_pointer(&set) : NULL;
}

bool limits_are_faulty(const Limits *limits, const LimitSet *set)
{
    return set == limits->faulty;
}

LimitSet *limit_set_ref(LimitSet *set)
{
    if (set)
        set->references++;
    return set;
}

void limit_set_unref(LimitSet *set)
{
    if (!set || --set->references > 0)
        return;
    for (guint i = 0; i < set->count; i++) {
        if (--set->uses[i].limit->sets == 0)
            g_hash_table_remove(set->table->by_name, set->uses[i].limit->name);
    }
    g_hash_table_remove(set->table->sets, set->text);
    g_free(set->text);
    g_free(set);
}

const LimitUse *limit_set_shortage(const LimitSet *set)
{
    for (guint i = 0; set && i < set->count; i++) {
        const LimitUse *use = &set->uses[i];
        if (use->limit->in_use + use->units > use->limit->most + tolerance)
            return use;
    }
    return NULL;
}

static void count_units(Limit *limit, const Submitter *submitter, double units)
{
    double held = limit_held_by(limit, submitter) + units;

    if (held > tolerance)
        g_hash_table_insert(limit->held, (void *)submitter, g_memdup2(&held, sizeof held));
    else
        g_hash_table_remove(limit->held, submitter);
    limit->in_use = g_hash_table_size(limit->held) > 0 ? limit->in_use + units : 0;
}

void limit_set_count_job(const LimitSet *set, const Submitter *submitter, int jobs)
{
    for (guint i = 0; set && i < set->count; i++)
        count_units(set->uses[i].limit, submitter, jobs * set->uses[i].units);
}

/* Both are sorted. */
bool limit_sets_overlap(const LimitSet *set, const LimitSet *other)
{
    for (guint i = 0, j = 0; set && other && i < set->count && j < other->count;) {
        if (set->uses[i].limit == other->uses[j].limit)
            return true;
        if (compare_items(&set->uses[i].limit->name, &other->uses[j].limit->name) < 0)
            i++;
        else
            j++;
    }
    return false;
}

double limit_held_by(const Limit *limit, const Submitter *submitter)
{
    const double *held = g_hash_table_lookup(limit->held, submitter);

    return held ? *held : 0;
}

double limit_set_most_held(const LimitSet *set, const Submitter *submitter)
{
    double most = 0;

    for (guint i = 0; set && i < set->count; i++)
        most = fmax(most, limit_held_by(set->uses[i].limit, submitter));
    return most;
}

GList *limits_list(const Limits *limits)
{
    return g_hash_table_get_values(limits->by_name);
}
