/* The routes about the pool, its users and its machines. */
#include "base/clock.h"
#include "job/attr.h"
#include "web/api_request.h"

enum { USERS_AT_A_GLANCE = 10, MOST_LIMITS = 100, USUAL_SPAN = 3600 };

static json_t *group_name(const Shares *shares, guint index)
{
    return shown_text(index ? g_array_index(shares->groups, GroupShare, index).name : NULL);
}

static const SubmitterShare *user_at(const PoolView *known, guint index)
{
    return &g_array_index(known->overview.shares.submitters, SubmitterShare, index);
}

static json_t *show_user(const PoolView *known, guint index)
{
    const SubmitterShare *user = user_at(known, index);

    return shown_object((ShownField[]){
        {"name", shown_text(user->name)},
        {"group", group_name(&known->overview.shares, user->group)},
        {"cores", shown_number(user->in_use)},
        {"fair_share", shown_number(user->fair_share)},
        {"priority", shown_number(user->priority)},
        {"real_priority", shown_number(user->real_priority)},
        {"priority_factor", shown_number(user->factor)},
        {"floor", user->floor > 0 ? shown_number(user->floor) : json_null()},
        {"ceiling", shown_number(user->ceiling)},
        {"core_hours", shown_number(user->weight_seconds / 3600)},
        {"jobs", shown_counts(overview_jobs(known->index, user->name), 0, 0)},
        {0},
    });
}

static json_t *show_supply(Supply supply)
{
    return json_pack("{sI sI}", "total", (json_int_t)supply.total, "used", (json_int_t)supply.used);
}

static json_t *show_machine(const PoolView *known, guint index)
{
    const Ad *machine = known->overview.machines->pdata[index];

    return shown_object((ShownField[]){
        {"name", shown_literal(machine, ATTR(Machine))},
        {"os", shown_literal(machine, ATTR(OpSys))},
        {"arch", shown_literal(machine, ATTR(Arch))},
        {"state", json_string(duty_words[overview_duty(machine)])},
        {"cores", show_supply(overview_supply(machine, SUPPLY_CORES))},
        {"memory", show_supply(overview_supply(machine, SUPPLY_MEMORY))},
        {"gpus", show_supply(overview_supply(machine, SUPPLY_GPUS))},
        {"jobs", shown_amount(machine, ATTR(NumDynamicSlots), 1)},
        {"glidein", shown_literal(machine, name_intern(PROSPECT_ATTRIBUTE))},
        {0},
    });
}

static json_t *show_group(const PoolView *known, guint index)
{
    const Shares *shares = &known->overview.shares;
    const GroupShare *group = &g_array_index(shares->groups, GroupShare, index);

    return shown_object((ShownField[]){
        {"name", shown_text(group->name)},
        {"parent", group_name(shares, group->parent)},
        {"quota", shown_number(group->quota)},
        {"cores", shown_number(group->in_use)},
        {"demand", shown_number(group->demand)},
        {"accepts_surplus", json_boolean(group->accepts_surplus)},
        {0},
    });
}

static json_t *show_limit(const PoolView *known, guint index)
{
    const LimitShare *limit = &g_array_index(known->overview.shares.limits, LimitShare, index);

    return json_pack("{so so so}", "name", shown_text(limit->name), "used", shown_number(limit->in_use), "limit",
                     shown_number(limit->most));
}

static json_t *show_glidein(const PoolView *known, guint index)
{
    const Ad *report = known->overview.glideins->pdata[index];

    return shown_object((ShownField[]){
        {"name", shown_literal(report, ATTR(Name))},
        {"cores", shown_amount(report, ATTR(Cpus), 1)},
        {"max", shown_amount(report, name_intern("Max"), 1)},
        {"pending", shown_amount(report, name_intern("Pending"), 1)},
        {"starting", shown_amount(report, name_intern("Starting"), 1)},
        {"running", shown_amount(report, name_intern("Running"), 1)},
        {"ending", shown_amount(report, name_intern("Ending"), 1)},
        {"problem", shown_literal(report, name_intern("Problem"))},
        {0},
    });
}

typedef json_t *ItemMaker(const PoolView *known, guint index);

static json_t *show_range(const PoolView *known, ItemMaker *show, guint first, guint end)
{
    json_t *items = json_array();

    for (guint i = first; i < end; i++)
        json_array_append_new(items, show(known, i));
    return items;
}

static json_t *show_waiting(const Overview *overview)
{
    json_t *reasons = json_array();

    for (WaitReason reason = 0; reason < WAIT_REASON_COUNT; reason++) {
        size_t place = 0;
        for (WaitReason earlier = 0; earlier < reason; earlier++)
            place += overview->waiting[earlier] >= overview->waiting[reason];
        if (overview->waiting[reason])
            json_array_insert_new(reasons, place,
                                  json_pack("{ss sI}", "reason", wait_reason_word(reason), "jobs",
                                            (json_int_t)overview->waiting[reason]));
    }
    return reasons;
}

static json_t *show_duties(const Overview *overview)
{
    json_t *duties = json_pack("{si}", "total", (int)overview->machines->len);

    for (MachineDuty duty = 0; duty < DUTY_COUNT; duty++)
        json_object_set_new(duties, duty_words[duty], json_integer(overview->duties[duty]));
    return duties;
}

json_t *route_pool(ApiRequest *asked, GError **error G_GNUC_UNUSED)
{
    const PoolView *known = asked->known;
    const Overview *overview = api_request_overview(asked);
    const Shares *shares = &overview->shares;

    return shown_object((ShownField[]){
        {"name", shown_text(g_get_host_name())},
        {"version", json_string(KUNTUR_VERSION)},
        {"time", json_integer((json_int_t)clock_wall())},
        {"started", json_integer(known->started)},
        {"jobs", shown_counts(queue_index_all(known->index), 0, 0)},
        {"cores", show_supply(overview->supplies[SUPPLY_CORES])},
        {"memory", show_supply(overview->supplies[SUPPLY_MEMORY])},
        {"gpus", show_supply(overview->supplies[SUPPLY_GPUS])},
        {"machines", show_duties(overview)},
        {"waiting", show_waiting(overview)},
        {"users", show_range(known, show_user, 0, MIN(shares->submitters->len, USERS_AT_A_GLANCE))},
        {"user_count", json_integer(shares->submitters->len)},
        {"groups", show_range(known, show_group, 1, shares->groups->len)},
        {"limits", show_range(known, show_limit, 0, MIN(shares->limits->len, MOST_LIMITS))},
        {"glideins", show_range(known, show_glidein, 0, overview->glideins->len)},
        {0},
    });
}

json_t *route_timeline(ApiRequest *asked, GError **error)
{
    int64_t span = USUAL_SPAN;

    if (!api_request_number(asked, "span", 1, TIMELINE_LONGEST_SPAN, &span, error))
        return NULL;
    return timeline_show(asked->known->timeline, (int64_t)clock_wall() - span, api_request_text(asked, "user"));
}

static const char *user_name(const PoolView *known, guint index)
{
    return user_at(known, index)->name;
}

static const char *machine_label(const PoolView *known, guint index)
{
    return ad_get_string(known->overview.machines->pdata[index], ATTR(Machine), "");
}

/* The cursor counts the matches on earlier pages. */
static json_t *search_list(const ApiRequest *asked, guint count, const char *(*name)(const PoolView *, guint),
                           ItemMaker *show, GError **error)
{
    const char *search = api_request_text(asked, "search");
    g_auto(ListPage) page = {0};
    int64_t matches = 0;

    if (!list_page_open(&page, asked, error))
        return NULL;
    for (guint i = 0; i < count; i++) {
        if (search && !strcasestr(name(asked->known, i), search))
            continue;
        if (matches >= page.cursor && matches - page.cursor < page.limit)
            json_array_append_new(page.items, show(asked->known, i));
        matches++;
    }
    return list_page_show(&page, matches - page.cursor > page.limit ? page.cursor + page.limit : 0, matches);
}

json_t *route_users(ApiRequest *asked, GError **error)
{
    return search_list(asked, api_request_overview(asked)->shares.submitters->len, user_name, show_user, error);
}

json_t *route_machines(ApiRequest *asked, GError **error)
{
    return search_list(asked, api_request_overview(asked)->machines->len, machine_label, show_machine, error);
}

json_t *route_user(ApiRequest *asked, GError **error)
{
    guint count = api_request_overview(asked)->shares.submitters->len;

    for (guint i = 0; i < count; i++) {
        if (g_str_equal(user_name(asked->known, i), asked->subject))
            return show_user(asked->known, i);
    }
    return api_request_lacks(asked, error, "user", asked->subject);
}
