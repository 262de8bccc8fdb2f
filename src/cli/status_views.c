#include "cli/status_views.h"
#include "classad/eval.h"
#include "cli/cells.h"
#include "job/attr.h"

/* Where a machine does not say, these cells show a mark, because scripts count a row's words. */
static void append_known(GString *out, const char *format, double amount)
{
    if (amount >= 0)
        g_string_append_printf(out, format, amount);
    else
        g_string_append_c(out, '?');
}

static void cell_load(GString *out, const Ad *slot, Name attribute)
{
    append_known(out, "%.3f", ad_get_real(slot, attribute, -1));
}

static void cell_load_per_core(GString *out, const Ad *slot, Name attribute)
{
    double load = ad_get_real(slot, name_intern("TotalLoadAvg"), ad_get_real(slot, attribute, -1));

    append_known(out, "%.2f", load / MAX(ad_get_real(slot, ATTR(TotalCpus), 1), 1));
}

static void cell_mips(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    append_known(out, "%.0f", ad_get_real(slot, name_intern("Mips"), -1));
}

static void cell_kflops(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    append_known(out, "%.0f", ad_get_real(slot, name_intern("KFlops"), -1));
}

static void cell_keyboard_idle(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    int64_t seconds = ad_get_int(slot, name_intern("KeyboardIdle"), -1);

    if (seconds >= 0)
        append_duration(out, seconds);
    else
        g_string_append_c(out, '?');
}

static void cell_gpus(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    Name total = name_intern("TotalGPUs");

    if (ad_get_int(slot, total, 0))
        cell_whole(out, slot, total);
}

static void cell_gigabytes(GString *out, const Ad *slot, Name attribute)
{
    g_string_append_printf(out, "%.2f", ad_get_real(slot, attribute, 0) / 1024);
}

static void cell_platform(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    g_string_append_printf(out, "%s/%s", ad_get_string(slot, ATTR(Arch), "?"), ad_get_string(slot, ATTR(OpSys), "?"));
}

static void cell_short_platform(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    const char *architecture = ad_get_string(slot, ATTR(Arch), "?");

    g_string_append_printf(out, "%s/%s", g_str_equal(architecture, "X86_64") ? "x64" : architecture,
                           ad_get_string(slot, name_intern("OpSysAndVer"), ad_get_string(slot, ATTR(OpSys), "?")));
}

/* The initials of a whole machine's state and activity; ** if it is partly claimed. */
static void cell_state_letters(GString *out, const Ad *slot, Name attribute)
{
    const char *state = ad_get_string(slot, attribute, "?");
    bool runs_jobs = ad_get_int(slot, ATTR(NumDynamicSlots), 0) > 0;
    bool has_room = ad_get_int(slot, ATTR(Cpus), 0) > 0 && ad_get_int(slot, ATTR(Memory), 0) > 0;

    if (runs_jobs && g_str_equal(state, "Unclaimed"))
        g_string_append(out, has_room ? "**" : "Cb");
    else
        g_string_append_printf(out, "%c%c", *state, g_ascii_tolower(*ad_get_string(slot, ATTR(Activity), "?")));
}

/* Every job is submitted at the server. */
static void cell_server_host(GString *out, const Ad *slot G_GNUC_UNUSED, Name attribute G_GNUC_UNUSED)
{
    g_string_append(out, g_get_host_name());
}

/* clang-format off */
#define SLOT_COLUMNS                         \
    {"Name", -18, cell_value, &ATTR(Name)},   \
    {"OpSys", -10, cell_value, &ATTR(OpSys)}, \
    {"Arch", -8, cell_value, &ATTR(Arch)}
/* clang-format on */

static const Column slot_columns[] = {
    SLOT_COLUMNS,
    {"State", -9, cell_value, &ATTR(State)},
    {"Activity", -8, cell_value, &ATTR(Activity)},
    {"LoadAv", 6, cell_load, &ATTR(LoadAvg)},
    {"Mem   ", 6, cell_whole, &ATTR(Memory)},
    {"ActvtyTime", 11, cell_time_since, &ATTR(EnteredCurrentActivity)},
    {0},
};

static const Column claimed_columns[] = {
    SLOT_COLUMNS,
    {"LoadAv", 6, cell_load, &ATTR(LoadAvg)},
    {"RemoteUser", -20, cell_value, &ATTR(RemoteUser)},
    {"ClientMachine", -1, cell_server_host, NULL},
    {0},
};

static const Column run_columns[] = {
    SLOT_COLUMNS,
    {"LoadAv", 6, cell_load, &ATTR(LoadAvg)},
    {"RemoteUser", -20, cell_value, &ATTR(RemoteUser)},
    {"JobId", -1, cell_value, &ATTR(JobId)},
    {0},
};

static const Column server_columns[] = {
    SLOT_COLUMNS,
    {"LoadAv", 6, cell_load, &ATTR(LoadAvg)},
    {"Memory  ", 8, cell_whole, &ATTR(Memory)},
    {"Disk     ", 9, cell_whole, &ATTR(Disk)},
    {"Mips   ", 7, cell_mips, NULL},
    {"KFlops   ", 9, cell_kflops, NULL},
    {0},
};

static const Column state_columns[] = {
    {"Name", -18, cell_value, &ATTR(Name)},
    {"Cpu", -3, cell_whole, &ATTR(Cpus)},
    {"Mem ", 5, cell_whole, &ATTR(Memory)},
    {"LoadAv ", 7, cell_load, &ATTR(LoadAvg)},
    {"KbdIdle   ", 12, cell_keyboard_idle, NULL},
    {"State", -7, cell_value, &ATTR(State)},
    {"StateTime ", 12, cell_time_since, &ATTR(EnteredCurrentState)},
    {"Activ", -5, cell_value, &ATTR(Activity)},
    {"ActvtyTime", 12, cell_time_since, &ATTR(EnteredCurrentActivity)},
    {0},
};

static const Column machine_columns[] = {
    {"Machine", -7, cell_value, &ATTR(Machine)},
    {"Platform", -12, cell_short_platform, NULL},
    {"Slots", 5, cell_whole, &ATTR(NumDynamicSlots)},
    {"Cpus", 4, cell_whole, &ATTR(TotalSlotCpus)},
    {"Gpus", 4, cell_gpus, NULL},
    {"TotalGb", 8, cell_gigabytes, &ATTR(TotalSlotMemory)},
    {"FreCpu", 6, cell_whole, &ATTR(Cpus)},
    {"FreeGb ", 8, cell_gigabytes, &ATTR(Memory)},
    {"CpuLoad", 7, cell_load_per_core, &ATTR(LoadAvg)},
    {"ST", -2, cell_state_letters, &ATTR(State)},
    {0},
};

static const Column job_count_columns[] = {
    {"Name", -18, cell_value, &ATTR(Name)},
    {"Machine", -18, cell_value, &ATTR(Machine)},
    {"RunningJobs", 11, cell_whole, &ATTR(RunningJobs)},
    {"IdleJobs", 10, cell_whole, &ATTR(IdleJobs)},
    {"HeldJobs", 10, cell_whole, &ATTR(HeldJobs)},
    {0},
};

/* clang-format off */
#define IN_STATE(state) {state, "State == \"" state "\"", 1, false}
#define RARE_STATES {"Drain", "State == \"Drained\"", 6, false}, IN_STATE("Backfill"), IN_STATE("BkIdle")
/* clang-format on */

static const Sum slot_sums[] = {
    {"Total", "1", 1, false}, IN_STATE("Owner"),      IN_STATE("Claimed"), IN_STATE("Unclaimed"),
    IN_STATE("Matched"),      IN_STATE("Preempting"), RARE_STATES,         {0},
};

/* A machine's row stands for its dynamic slots too. */
static const Sum machine_sums[] = {
    {"Total", "1 + NumDynamicSlots", 1, false},
    IN_STATE("Owner"),
    {"Claimed", "NumDynamicSlots", 1, false},
    IN_STATE("Unclaimed"),
    IN_STATE("Matched"),
    IN_STATE("Preempting"),
    RARE_STATES,
    {0},
};

static const Sum state_sums[] = {
    {"Total", "1", 1, false}, IN_STATE("Owner"),   IN_STATE("Unclaimed"), IN_STATE("Claimed"),
    IN_STATE("Preempting"),   IN_STATE("Matched"), RARE_STATES,           {0},
};

static const Sum claimed_sums[] = {
    {"Machines", "1", 8, false},
    {"MIPS", "Mips", 12, false},
    {"KFLOPS", "KFlops", 12, false},
    {"AvgLoadAvg", "LoadAvg", 12, true},
    {0},
};

static const Sum server_sums[] = {
    {"Slots", "1", 8, false},
    {"Avail", "State == \"Unclaimed\" || State == \"Claimed\"", 5, false},
    {"Memory", "Memory", 11, false},
    {"Disk", "Disk", 11, false},
    {"MIPS", "Mips", 11, false},
    {"KFLOPS", "KFlops", 11, false},
    {0},
};

static const Sum schedd_sums[] = {
    {"TotalRunningJobs", "RunningJobs", 17, false},
    {"TotalIdleJobs", "IdleJobs", 18, false},
    {"TotalHeldJobs", "HeldJobs", 18, false},
    {0},
};

static const Sum submitter_sums[] = {
    {"RunningJobs", "RunningJobs", 10, false},
    {"IdleJobs", "IdleJobs", 10, false},
    {"HeldJobs", "HeldJobs", 10, false},
    {0},
};

const StatusView *status_view(StatusLayout layout)
{
    static const StatusView views[] = {
        [STATUS_SLOTS] = {NULL, slot_columns, slot_sums, cell_platform, NULL},
        [STATUS_CLAIMED] = {"State == \"Claimed\"", claimed_columns, claimed_sums, cell_platform, NULL},
        [STATUS_RUN] = {"DynamicSlot", run_columns, claimed_sums, cell_platform, NULL},
        [STATUS_COMPACT] = {"DynamicSlot =!= true", machine_columns, machine_sums, cell_short_platform, NULL},
        [STATUS_STATE] = {NULL, state_columns, state_sums, cell_value, &ATTR(Activity)},
        [STATUS_SERVER] = {NULL, server_columns, server_sums, cell_platform, NULL},
        [STATUS_SCHEDD] = {NULL, job_count_columns, schedd_sums, NULL, NULL},
        [STATUS_SUBMITTERS] = {"RunningJobs || IdleJobs || HeldJobs", job_count_columns, submitter_sums, cell_value,
                               &ATTR(Name)},
    };

    return &views[layout];
}
