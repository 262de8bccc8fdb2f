#include "sched/stock.h"
#include "job/attr.h"
#include "job/units.h"

static const char list_name[] = "ProvisionedResources";

Name name_with_affixes(const char *prefix, Name stem, const char *suffix)
{
    g_autofree char *text = g_strconcat(prefix, name_text(stem), suffix, NULL);

    return name_intern(text);
}

static GPtrArray *read_list(const Ad *ad, Name name)
{
    g_auto(GStrv) parts = g_strsplit_set(ad_get_string(ad, name, ""), ", \t", -1);
    GPtrArray *words = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    for (char **part = parts; *part; part++) {
        if (**part)
            g_ptr_array_add(words, g_strdup(*part));
    }
    return words;
}

static void write_list(Ad *ad, Name name, char **words)
{
    g_autofree char *text = g_strjoinv(",", words);

    ad_set_string(ad, name, text);
}

/* HTCondor lists Swap, but hands out none. */
static bool is_custom(Name name)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (name_equal(name, resource_name(resource)))
            return false;
    }
    return g_ascii_strcasecmp(name_text(name), "Swap") != 0;
}

static void clear_item(void *data)
{
    StockItem *item = data;

    g_clear_pointer(&item->units, g_ptr_array_unref);
    g_clear_pointer(&item->free_units, g_ptr_array_unref);
}

static void clear_portion(void *portion)
{
    g_strfreev(((Portion *)portion)->units);
}

static GArray *append(GArray *array, const void *element, guint size, GDestroyNotify clear)
{
    if (!array) {
        array = g_array_new(FALSE, FALSE, size);
        g_array_set_clear_func(array, clear);
    }
    return g_array_append_vals(array, element, 1);
}

static void *copy_string(const void *string, void *data G_GNUC_UNUSED)
{
    return g_strdup(string);
}

static void set_units(StockItem *item, GPtrArray *all, GPtrArray *free)
{
    item->units = g_ptr_array_ref(all);
    item->free_units = g_ptr_array_copy(free, copy_string, NULL);
}

static StockItem read_item(const Ad *machine, Name name)
{
    StockItem item = {.name = name,
                      .request_name = name_with_affixes("Request", name, ""),
                      .units_name = name_with_affixes("Assigned", name, ""),
                      .choice_name = name_with_affixes("Require", name, ""),
                      .list_name = name_with_affixes("Available", name, "")};
    g_autoptr(GPtrArray) units = read_list(machine, item.units_name);
    int64_t count = ad_get_int(machine, name, 0);

    item.free = item.total = units->len > 0 ? units->len : CLAMP(count, 0, INT64_C(1) << 50);
    item.is_described = units->len > 0 && ad_lookup(machine, item.list_name);
    if (units->len > 0)
        set_units(&item, units, units);
    return item;
}

static const StockItem *stock_find(const GArray *stock, Name name)
{
    for (guint i = 0; i < stock_size(stock); i++) {
        if (name_equal(stock_item(stock, i)->name, name))
            return stock_item(stock, i);
    }
    return NULL;
}

GArray *stock_of_machine(const Ad *machine)
{
    g_autoptr(GPtrArray) names = read_list(machine, ATTR(MachineResources));
    GArray *stock = NULL;

    for (guint i = 0; i < names->len; i++) {
        Name name = name_intern(names->pdata[i]);
        if (!is_custom(name) || stock_find(stock, name))
            continue;
        StockItem item = read_item(machine, name);
        stock = append(stock, &item, sizeof item, clear_item);
    }
    return stock;
}

GArray *stock_copy(const GArray *stock)
{
    GArray *copy = NULL;

    for (guint i = 0; i < stock_size(stock); i++) {
        StockItem item = *stock_item(stock, i);
        if (item.units)
            set_units(&item, item.units, item.free_units);
        copy = append(copy, &item, sizeof item, clear_item);
    }
    return copy;
}

int64_t stock_item_need(const StockItem *item, const Ad *job, const Ad *machine, const World *world)
{
    const Expr *request = ad_lookup(job, item->request_name);
    double amount;

    if (!request)
        return 0;
    g_auto(Value) value = expr_eval(request, job, machine, world);
    return value_to_real(&value, &amount) && amount > 0 ? resource_needed(&value) : 0;
}

/* The free units that the job would take; NULL if they have no names. */
static GPtrArray *usable_units(const StockItem *item, const Ad *job, const Ad *machine, const World *world)
{
    if (item->is_described && ad_lookup(job, item->choice_name))
        return units_suiting(item->name, item->free_units, job, machine, world);
    return item->free_units ? g_ptr_array_ref(item->free_units) : NULL;
}

const StockItem *stock_shortage(const GArray *stock, const Ad *job, const Ad *machine, const World *world)
{
    for (guint i = 0; i < stock_size(stock); i++) {
        const StockItem *item = stock_item(stock, i);
        int64_t need = stock_item_need(item, job, machine, world);
        g_autoptr(GPtrArray) usable = need > 0 ? usable_units(item, job, machine, world) : NULL;
        if (need > MAX(item->free, 0) || (usable && need > usable->len))
            return item;
    }
    return NULL;
}

static GStrv copy_first(const GPtrArray *units, int64_t count)
{
    guint length = (guint)MIN(count, units->len);
    GStrv first = g_new0(char *, length + 1);

    for (guint i = 0; i < length; i++)
        first[i] = g_strdup(units->pdata[i]);
    return first;
}

GArray *stock_offer(const GArray *stock, const Ad *job, const Ad *machine, const World *world)
{
    GArray *portions = NULL;

    for (guint i = 0; i < stock_size(stock); i++) {
        const StockItem *item = stock_item(stock, i);
        int64_t need = stock_item_need(item, job, machine, world);
        Portion portion = {.name = item->name, .amount = MIN(need, item->free)};
        if (portion.amount <= 0)
            continue;
        g_autoptr(GPtrArray) usable = usable_units(item, job, machine, world);
        portion.units = usable ? copy_first(usable, portion.amount) : NULL;
        portions = append(portions, &portion, sizeof portion, clear_portion);
    }
    return portions;
}

static const Portion *find_portion(const GArray *portions, Name name)
{
    for (guint i = 0; portions && i < portions->len; i++) {
        if (name_equal(g_array_index(portions, Portion, i).name, name))
            return &g_array_index(portions, Portion, i);
    }
    return NULL;
}

int64_t portions_amount(const GArray *portions, Name name)
{
    const Portion *portion = find_portion(portions, name);

    return portion ? portion->amount : 0;
}

void stock_take(GArray *stock, const GArray *portions)
{
    for (guint i = 0; portions && i < stock_size(stock); i++) {
        StockItem *item = stock_item(stock, i);
        const Portion *portion = find_portion(portions, item->name);
        item->free -= portion ? portion->amount : 0;
        for (char **unit = portion && item->free_units ? portion->units : NULL; unit && *unit; unit++) {
            guint index;
            if (g_ptr_array_find_with_equal_func(item->free_units, *unit, g_str_equal, &index))
                g_ptr_array_remove_index(item->free_units, index);
        }
    }
}

void stock_give_back(GArray *stock, const GArray *portions)
{
    for (guint i = 0; portions && i < stock_size(stock); i++) {
        StockItem *item = stock_item(stock, i);
        const Portion *portion = find_portion(portions, item->name);
        item->free += portion ? portion->amount : 0;
        for (char **unit = portion && item->free_units ? portion->units : NULL; unit && *unit; unit++) {
            if (g_ptr_array_find_with_equal_func(item->units, *unit, g_str_equal, NULL))
                g_ptr_array_add(item->free_units, g_strdup(*unit));
        }
    }
}

void stock_publish(const GArray *stock, Ad *slot)
{
    for (guint i = 0; i < stock_size(stock); i++) {
        const StockItem *item = stock_item(stock, i);
        ad_set_int(slot, item->name, MAX(item->free, 0));
        if (item->free_units)
            write_list(slot, item->units_name, (char **)item->free_units->pdata);
        if (item->free_units && item->is_described)
            units_publish(slot, item->name, (char **)item->free_units->pdata);
    }
}

void portions_publish(const GArray *portions, const GArray *stock, Ad *slot)
{
    for (guint i = 0; i < stock_size(stock); i++) {
        const StockItem *item = stock_item(stock, i);
        const Portion *portion = find_portion(portions, item->name);
        ad_set_int(slot, item->name, portion ? portion->amount : 0);
        if (portion && portion->units)
            write_list(slot, item->units_name, portion->units);
        else if (item->free_units)
            ad_set_string(slot, item->units_name, "");
        if (item->is_described)
            units_publish(slot, item->name, portion ? portion->units : NULL);
    }
}

static void forget_earlier_run(Ad *job)
{
    g_autoptr(GPtrArray) names = read_list(job, name_intern(list_name));

    for (guint i = 0; i < names->len; i++) {
        Name name = name_intern(names->pdata[i]);
        if (!is_custom(name))
            continue;
        ad_remove(job, name_with_affixes("", name, "Provisioned"));
        ad_remove(job, name_with_affixes("Assigned", name, ""));
    }
}

void portions_provision(const GArray *portions, Ad *job)
{
    if (!portions && !ad_lookup(job, name_intern(list_name)))
        return;

    g_autoptr(GString) list = g_string_new("Cpus Memory Disk");
    forget_earlier_run(job);
    for (guint i = 0; portions && i < portions->len; i++) {
        const Portion *portion = &g_array_index(portions, Portion, i);
        g_string_append_printf(list, " %s", name_text(portion->name));
        ad_set_int(job, name_with_affixes("", portion->name, "Provisioned"), portion->amount);
        if (portion->units)
            write_list(job, name_with_affixes("Assigned", portion->name, ""), portion->units);
    }
    ad_set_string(job, name_intern(list_name), list->str);
}

static GArray *read_portions(const Ad *ad, Name list, const char *amount_suffix)
{
    g_autoptr(GPtrArray) names = read_list(ad, list);
    GArray *portions = NULL;

    for (guint i = 0; i < names->len; i++) {
        Portion portion = {.name = name_intern(names->pdata[i])};
        if (!is_custom(portion.name))
            continue;
        g_autoptr(GPtrArray) units = read_list(ad, name_with_affixes("Assigned", portion.name, ""));
        portion.amount = ad_get_int(ad, name_with_affixes("", portion.name, amount_suffix), 0);
        portion.units = units->len > 0 ? copy_first(units, units->len) : NULL;
        portions = append(portions, &portion, sizeof portion, clear_portion);
    }
    return portions;
}

GArray *portions_provisioned(const Ad *job)
{
    return read_portions(job, name_intern(list_name), "Provisioned");
}

GArray *portions_of_slot(const Ad *slot)
{
    return read_portions(slot, ATTR(MachineResources), "");
}
