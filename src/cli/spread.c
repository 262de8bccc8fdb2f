#include "cli/spread.h"
#include "base/int_key.h"

#include <math.h>

enum { BINS_PER_E_FOLD = 128 };

typedef struct {
    int64_t count;
    double largest;
} Bin;

void spread_clear(Spread *spread)
{
    g_clear_pointer(&spread->bins, g_tree_unref);
    spread->count = 0;
}

void spread_add(Spread *spread, double amount)
{
    void *index = GINT_TO_POINTER((int)(log1p(amount) * BINS_PER_E_FOLD));

    if (!spread->bins)
        spread->bins = g_tree_new_full(int_key_compare, NULL, NULL, g_free);

    Bin *bin = g_tree_lookup(spread->bins, index);
    if (!bin) {
        bin = g_new0(Bin, 1);
        g_tree_insert(spread->bins, index, bin);
    }
    bin->count++;
    bin->largest = fmax(bin->largest, amount);
    spread->count++;
}

double spread_percentile(const Spread *spread, int percent)
{
    int64_t passed = 0;

    for (GTreeNode *node = spread->bins ? g_tree_node_first(spread->bins) : NULL; node; node = g_tree_node_next(node)) {
        const Bin *bin = g_tree_node_value(node);
        passed += bin->count;
        if (passed * 100 >= spread->count * percent)
            return bin->largest;
    }
    return NAN;
}
