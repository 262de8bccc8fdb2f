#include "sched/prospect.h"

static const char *kind_of(const SchedMachine *machine)
{
    return ad_get_string(machine->ad, name_intern(PROSPECT_ATTRIBUTE), "");
}

static bool is_of(const SchedProspect *prospect, const SchedMachine *machine)
{
    return g_str_equal(kind_of(prospect->model), kind_of(machine));
}

SchedProspect *prospect_add(Board *board, const Ad *ad, unsigned most)
{
    SchedProspect *prospect = g_new(SchedProspect, 1);

    *prospect = (SchedProspect){.model = pool_add_model(board->pool, ad), .most = most, .news = g_strdup("")};
    for (const GList *link = board->pool->machines.head; link; link = link->next)
        prospect->present += is_of(prospect, link->data);
    g_queue_push_tail(&board->prospects, prospect);
    board_follow_pool(board);
    return prospect;
}

void prospect_remove(Board *board, SchedProspect *prospect)
{
    g_queue_remove(&board->prospects, prospect);
    pool_remove_model(board->pool, prospect->model);
    g_free(prospect->news);
    g_free(prospect);
    board_follow_pool(board);
}

void prospects_count_machine(Board *board, const SchedMachine *machine, int machines)
{
    for (const GList *link = board->prospects.head; link; link = link->next) {
        SchedProspect *prospect = link->data;
        if (is_of(prospect, machine))
            prospect->present += machines;
    }
}

double sched_prospect_weight(const SchedProspect *prospect)
{
    return prospect->model->weight;
}

double prospects_full_weight(const Board *board)
{
    double weight = board->pool->weight;

    for (const GList *link = board->prospects.head; link; link = link->next) {
        const SchedProspect *prospect = link->data;
        weight += prospect->model->weight * prospect_absent(prospect);
    }
    return weight;
}
