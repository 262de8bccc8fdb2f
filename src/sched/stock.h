/* A machine's custom resources, such as GPUs: those in its MachineResources besides cores, memory and disk. Each has a
 * count, X, and may have names for its units, AssignedX. A stock without any is NULL, and so is a job's share of none.
 */
#pragma once
#include "job/resources.h"

typedef struct {
    Name name, request_name, units_name; /* X, RequestX, AssignedX */
    Name choice_name, list_name;         /* RequireX, AvailableX; see job/units.h */
    bool is_described;                   /* the machine has that list */
    int64_t total, free;
    GPtrArray *units, *free_units; /* of strings; NULL if the units have no names */
} StockItem;

/* What a job holds of one resource. */
typedef struct {
    Name name;
    int64_t amount;
    GStrv units; /* NULL if they have no names */
} Portion;

/* Each returns a new array of StockItem. */
GArray *stock_of_machine(const Ad *machine);
GArray *stock_copy(const GArray *stock);

static inline guint stock_size(const GArray *stock)
{
    return stock ? stock->len : 0;
}

static inline StockItem *stock_item(const GArray *stock, guint index)
{
    g_assert(stock);
    return &g_array_index(stock, StockItem, index);
}

/* A job's RequestX, rounded up; 0 if it is no number. */
int64_t stock_item_need(const StockItem *item, const Ad *job, const Ad *machine, const World *world);

/* The first item of which the job needs more than is free; NULL if there is none. */
const StockItem *stock_shortage(const GArray *stock, const Ad *job, const Ad *machine, const World *world);

/* A new array of Portion for what the job needs, with the first free units that suit it. It takes nothing. */
GArray *stock_offer(const GArray *stock, const Ad *job, const Ad *machine, const World *world);

/* Resources and units that the stock lacks, as after a worker is reconfigured, are passed over. */
void stock_take(GArray *stock, const GArray *portions);
void stock_give_back(GArray *stock, const GArray *portions);

int64_t portions_amount(const GArray *portions, Name name);

/* Each sets X and AssignedX in a slot's ad: to what is free, or to what a job holds. */
void stock_publish(const GArray *stock, Ad *slot);
void portions_publish(const GArray *portions, const GArray *stock, Ad *slot);

/* Reads what portions_publish has set. */
GArray *portions_of_slot(const Ad *slot);

/* Sets and reads XProvisioned and AssignedX in a job's ad, and their list, ProvisionedResources. */
void portions_provision(const GArray *portions, Ad *job);
GArray *portions_provisioned(const Ad *job);

/* The name prefix + X + suffix. */
Name name_with_affixes(const char *prefix, Name stem, const char *suffix);
