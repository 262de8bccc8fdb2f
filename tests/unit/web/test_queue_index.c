/* The index against a plain table of jobs, through random changes. */
#include "job/attr.h"
#include "job/state.h"
#include "web/queue_index.h"

enum { CLUSTERS = 6, SIZE = 2 * STRETCH_SIZE + 3, CHANGES = 20000, CHANGES_PER_CHECK = 2000, DAG = 1 };

static const char *const users[] = {"ann", "bob"};
static const JobStatus statuses[SHOWN_COUNT] = {JOB_IDLE, JOB_RUNNING, JOB_HELD, JOB_SUSPENDED, JOB_COMPLETED};

typedef struct {
    QueueIndex *index;
    int states[CLUSTERS + 1][SIZE]; /* -1 once the job has left */
} Model;

/* Clusters 2 and 4 are nodes of a DAG, and with one user and no name they are one batch. */
static bool is_node(int cluster)
{
    return cluster == 2 || cluster == 4;
}

static const char *user_of(int cluster)
{
    return users[cluster % 2];
}

static ShownState put(QueueIndex *index, JobId id, int size, ShownState state)
{
    g_autoptr(Ad) job = ad_new(NULL);

    ad_set_int(job, ATTR(ClusterId), id.cluster);
    ad_set_int(job, ATTR(JobStatus), statuses[state]);
    ad_set_int(job, ATTR(DAGManJobId), is_node(id.cluster) ? DAG : 0);
    return queue_index_put(index, id, size, user_of(id.cluster), job);
}

/* `clusters` has a bit for each that the subset should cover. */
static void assert_subset(const Model *model, const JobSubset *subset, unsigned clusters, int state)
{
    JobId found = {0};
    int64_t count = 0;

    for (int cluster = 1; cluster <= CLUSTERS; cluster++) {
        for (int proc = 0; proc < SIZE && clusters >> cluster & 1; proc++) {
            int own = model->states[cluster][proc];
            if (own < 0 || (state != SHOWN_COUNT && state != own))
                continue;
            g_assert_true(queue_index_seek(model->index, subset, state, &found));
            g_assert_true(found.cluster == cluster && found.proc == proc);
            found = job_id_after(found);
            count++;
        }
    }
    g_assert_false(queue_index_seek(model->index, subset, state, &found));
    g_assert_cmpint(subset_size(subset, state), ==, count);
}

static void assert_agrees(const Model *model)
{
    const JobSet *nodes = queue_index_batch(model->index, 4, NULL);

    for (int state = 0; state <= SHOWN_COUNT; state++) {
        assert_subset(model, queue_index_all(model->index), ~0U, state);
        assert_subset(model, &queue_index_user(model->index, "bob")->queued, 1 << 1 | 1 << 3 | 1 << 5, state);
        assert_subset(model, queue_index_dag(model->index, DAG), 1 << 2 | 1 << 4, state);
        assert_subset(model, &nodes->queued, 1 << 2 | 1 << 4, state);
    }
    g_assert_cmpint(nodes->id, ==, 2);
    g_assert_cmpint(nodes->left + subset_size(&nodes->queued, SHOWN_COUNT), ==, SIZE + SIZE);
}

static void change_one(Model *model)
{
    JobId id = {g_test_rand_int_range(1, CLUSTERS + 1), g_test_rand_int_range(0, SIZE)};
    int *state = &model->states[id.cluster][id.proc];
    int before = *state;

    if (before < 0)
        return;
    *state = g_test_rand_int_range(-1, SHOWN_COUNT);
    if (*state < 0)
        queue_index_remove(model->index, id);
    else
        g_assert_cmpint(put(model->index, id, SIZE, *state), ==, before);
}

static void test_random_changes(void)
{
    Model model = {.index = queue_index_new()};

    for (int cluster = 1; cluster <= CLUSTERS; cluster++) {
        for (int proc = 0; proc < SIZE; proc++)
            g_assert_cmpint(put(model.index, (JobId){cluster, proc}, SIZE, SHOWN_WAITING), ==, SHOWN_COUNT);
    }
    for (int change = 0; change <= CHANGES; change++) {
        if (change % CHANGES_PER_CHECK == 0)
            assert_agrees(&model);
        change_one(&model);
    }
    queue_index_free(model.index);
}

static void test_only_the_latest_finished_batches_are_kept(void)
{
    QueueIndex *index = queue_index_new();

    for (int cluster = 11; cluster <= 1020; cluster++) {
        put(index, (JobId){cluster, 0}, 1, SHOWN_DONE);
        queue_index_remove(index, (JobId){cluster, 0});
    }
    g_assert_cmpint(g_tree_nnodes(queue_index_batches(index, false)), ==, 0);
    g_assert_cmpint(g_tree_nnodes(queue_index_batches(index, true)), ==, 1000);
    g_assert_cmpint(g_tree_nnodes(queue_index_user(index, "ann")->finished), ==, 500);
    g_assert_null(queue_index_batch(index, 20, NULL));
    g_assert_cmpint(queue_index_batch(index, 21, NULL)->left, ==, 1);
    queue_index_free(index);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/queue-index/random-changes", test_random_changes);
    g_test_add_func("/queue-index/only-the-latest-finished-batches-are-kept",
                    test_only_the_latest_finished_batches_are_kept);
    return g_test_run();
}
