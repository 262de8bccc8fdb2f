#include "web/timeline.h"
#include "web/json_values.h"

#include <math.h>

enum { RING_SIZE = 360, USERS_KEPT = 100, USERS_SHOWN = 8 };

/* The seconds between the samples of each ring. */
static const int STEPS[] = {TIMELINE_INTERVAL, 10, 60, TIMELINE_LONGEST_SPAN / RING_SIZE};

typedef struct {
    const char *user; /* the scheduler's, so that equal names are one pointer */
    double cores, fair_share;
} UserSample;

/* Counted references, since the rings share them. */
typedef struct {
    int64_t time;
    double capacity, in_use;
    bool is_partial; /* there were more users than are kept */
    guint count;
    UserSample users[];
} PoolSample;

struct Timeline {
    GQueue rings[G_N_ELEMENTS(STEPS)]; /* oldest first */
    int64_t samples;
};

Timeline *timeline_new(void)
{
    return g_new0(Timeline, 1);
}

void timeline_free(Timeline *timeline)
{
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++)
        g_queue_clear_full(&timeline->rings[i], g_rc_box_release);
    g_free(timeline);
}

static double stake_of(const SubmitterShare *user)
{
    return fmax(user->in_use, user->fair_share);
}

static int largest_stake_first(const void *a, const void *b)
{
    return (stake_of(a) < stake_of(b)) - (stake_of(a) > stake_of(b));
}

static PoolSample *take_sample(int64_t time, Shares *shares)
{
    const SubmitterShare *users = (SubmitterShare *)shares->submitters->data;
    const GroupShare *pool = (GroupShare *)shares->groups->data;
    guint active = 0;

    g_array_sort(shares->submitters, largest_stake_first);
    while (active < shares->submitters->len && stake_of(&users[active]) > 0)
        active++;

    guint count = MIN(active, USERS_KEPT);
    PoolSample *sample = g_rc_box_alloc(sizeof *sample + count * sizeof(UserSample));
    *sample = (PoolSample){time, shares->capacity, pool->in_use, count < active, count};
    for (guint i = 0; i < count; i++)
        sample->users[i] = (UserSample){users[i].name, users[i].in_use, users[i].fair_share};
    return sample;
}

void timeline_add(Timeline *timeline, int64_t time, Shares *shares)
{
    PoolSample *sample = take_sample(time, shares);

    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        GQueue *ring = &timeline->rings[i];
        if (timeline->samples * TIMELINE_INTERVAL % STEPS[i] == 0)
            g_queue_push_tail(ring, g_rc_box_acquire(sample));
        if (ring->length > RING_SIZE)
            g_rc_box_release(g_queue_pop_head(ring));
    }
    g_rc_box_release(sample);
    timeline->samples++;
}

/* The finest that reaches back far enough, or to the beginning. */
static size_t choose_ring(const Timeline *timeline, int64_t since)
{
    size_t i = 0;

    for (; i + 1 < G_N_ELEMENTS(STEPS) && timeline->rings[i].length == RING_SIZE; i++) {
        if (((const PoolSample *)timeline->rings[i].head->data)->time - STEPS[i] <= since)
            break;
    }
    return i;
}

static int most_cores_first(const void *a, const void *b)
{
    const UserSample *one = a, *other = b;

    if (one->cores != other->cores)
        return one->cores > other->cores ? -1 : 1;
    return strcmp(one->user, other->user);
}

/* A new array of UserSample, with the sums of their cores. */
static GArray *busiest_users(const GList *samples)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(UserSample));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* one past each user's index */

    for (; samples; samples = samples->next) {
        const PoolSample *sample = samples->data;
        for (const UserSample *user = sample->users; user < sample->users + sample->count; user++) {
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, user->user));
            if (place)
                g_array_index(sums, UserSample, place - 1).cores += user->cores;
            else
                g_hash_table_insert(places, (char *)user->user,
                                    GUINT_TO_POINTER(g_array_append_vals(sums, user, 1)->len));
        }
    }
    g_array_sort(sums, most_cores_first);
    return g_array_set_size(sums, MIN(sums->len, USERS_SHOWN));
}

static UserSample sample_of(const PoolSample *sample, const char *user)
{
    for (guint i = 0; i < sample->count; i++) {
        if (g_str_equal(sample->users[i].user, user))
            return sample->users[i];
    }
    return (UserSample){user, sample->is_partial ? NAN : 0, sample->is_partial ? NAN : 0};
}

/* Also adds the user's cores to `shown`, which has a place for each sample. */
static json_t *show_user(const GList *samples, const char *user, double *shown)
{
    json_t *cores = json_array(), *shares = json_array();

    for (; samples; samples = samples->next) {
        UserSample sample = sample_of(samples->data, user);
        json_array_append_new(cores, shown_number(sample.cores));
        json_array_append_new(shares, shown_number(sample.fair_share));
        *shown++ += fmax(sample.cores, 0);
    }
    return json_pack("{so so so}", "name", shown_text(user), "cores", cores, "fair_share", shares);
}

static json_t *show_users(const GList *samples, const char *user, double *shown)
{
    if (user)
        return json_pack("[o]", show_user(samples, user, shown));

    g_autoptr(GArray) busiest = busiest_users(samples);
    json_t *users = json_array();
    for (guint i = 0; i < busiest->len; i++)
        json_array_append_new(users, show_user(samples, g_array_index(busiest, UserSample, i).user, shown));
    return users;
}

json_t *timeline_show(const Timeline *timeline, int64_t since, const char *user)
{
    size_t ring = choose_ring(timeline, since);
    const GList *samples = timeline->rings[ring].head;
    json_t *times = json_array(), *capacity = json_array(), *others = json_array();
    double shown[RING_SIZE] = {0};

    while (samples && ((const PoolSample *)samples->data)->time < since)
        samples = samples->next;

    json_t *users = show_users(samples, user, shown);
    for (guint i = 0; samples; samples = samples->next, i++) {
        const PoolSample *sample = samples->data;
        json_array_append_new(times, json_integer(sample->time));
        json_array_append_new(capacity, shown_number(sample->capacity));
        json_array_append_new(others, shown_number(fmax(sample->in_use - shown[i], 0)));
    }
    return json_pack("{si so so so so}", "step", STEPS[ring], "times", times, "capacity", capacity, "users", users,
                     "others", others);
}
