#include "sandbox/spooled.h"
#include "job/attr.h"
#include "job/id.h"
#include "job/state.h"
#include "sandbox/manifest.h"

enum { DIGEST_LENGTH = 24 };

static const char *const MOVED[] = {
    "Iwd", "Cmd", "In", "Out", "Err", "UserLog", "TransferInput", "TransferOutputRemaps", "OutputDirectory",
};

static Name submitted_name(const char *attribute)
{
    g_autofree char *name = g_strconcat("SUBMIT_", attribute, NULL);

    return name_intern(name);
}

static Expr *undefined(void)
{
    return expr_new_value(&(Value){.type = VALUE_UNDEFINED});
}

const char *spooled_folder(const Ad *job)
{
    return ad_get_string(job, ATTR(KunturSpool), NULL);
}

bool spooled_runs_in_place(const Ad *job)
{
    return job_is_local(job) || g_ascii_strcasecmp(ad_get_string(job, ATTR(ShouldTransferFiles), "NO"), "NO") == 0;
}

/* The caller frees it. NULL if the job has none. */
static char *log_path(const Ad *job)
{
    const char *path = ad_get_string(job, ATTR(UserLog), "");

    return *path && !g_str_equal(path, "/dev/null") ? manifest_join(ad_get_string(job, ATTR(Iwd), "/"), path) : NULL;
}

/* One job's files being given their places. Either of the two results may be unwanted. */
typedef struct {
    const char *folder; /* the cluster's */
    Ad *moved;          /* the attributes that change */
    SpoolEntryHandler *handler;
    void *data;
} Layout;

static void add_entry(const Layout *layout, const SpoolEntry *entry)
{
    if (layout->handler)
        layout->handler(entry, layout->data);
}

static void move_to(const Layout *layout, Name attribute, const char *name)
{
    g_autofree char *path = g_build_filename(layout->folder, name, NULL);

    ad_set_string(layout->moved, attribute, path);
}

static char *digested(const char *kind, const char *path, const char *name)
{
    g_autofree char *both = g_strconcat(path, "\n", name, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);

    return g_strdup_printf("%s/%.*s", kind, DIGEST_LENGTH, digest);
}

static void place_standard_input(const Layout *layout, const Manifest *manifest, const JobFile *file, Name attribute)
{
    if (!file->copied)
        return;

    g_autofree char *path = manifest_join(manifest->folder, file->path);
    g_autofree char *last = g_path_get_basename(path);
    g_autofree char *shelf = digested("in", path, last);
    g_autofree char *name = g_build_filename(shelf, last, NULL);
    add_entry(layout, &(SpoolEntry){path, name, file == &manifest->program});
    move_to(layout, attribute, name);
}

/* A job that runs in place gets copies of its own, in `own_folder`, since it may change them. In the list, a shelf is
 * named from the job's folder, because the path of the spool could hold a comma. A URL is left for the worker to
 * refuse.
 */
static void place_inputs(const Layout *layout, const Manifest *manifest, const char *own_folder)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (char **entry = manifest->inputs; entry && *entry; entry++) {
        if (manifest_is_url(*entry)) {
            g_string_append_printf(list, ",%s", *entry);
            continue;
        }
        g_autofree char *path = manifest_join(manifest->folder, *entry);
        g_autofree char *travelling = manifest_travelling_name(*entry, manifest->preserves_paths);
        g_autofree char *shelf = own_folder ? g_strdup(own_folder) : digested("in", path, travelling);
        g_autofree char *name = g_build_filename(shelf, travelling, NULL);
        add_entry(layout, &(SpoolEntry){path, name, false});
        g_string_append_printf(list, ",../%s/", shelf);
    }
    if (list->len && !own_folder)
        ad_set_string(layout->moved, ATTR(TransferInput), list->str + 1);
}

static void place_outputs(const Layout *layout, const Manifest *manifest)
{
    bool merged = manifest->output.copied && g_str_equal(manifest->output.path, manifest->errors.path);

    if (manifest->output.copied)
        ad_set_string(layout->moved, ATTR(Out), SANDBOX_STDOUT);
    if (manifest->errors.copied)
        ad_set_string(layout->moved, ATTR(Err), merged ? SANDBOX_STDOUT : SANDBOX_STDERR);
    if (!manifest->output_url)
        ad_set(layout->moved, ATTR(TransferOutputRemaps), undefined());
    ad_set(layout->moved, name_intern("OutputDirectory"), undefined());
}

/* Returns the attributes that change. */
static Ad *lay_out(Layout layout, const Ad *job)
{
    g_autoptr(Manifest) manifest = manifest_new(job);
    g_autofree char *own_folder = g_strdup_printf("%d", job_id_of(job).proc);
    g_autofree char *log = log_path(job);

    layout.moved = ad_new(NULL);
    add_entry(&layout, &(SpoolEntry){.name = own_folder});
    move_to(&layout, ATTR(Iwd), own_folder);
    place_inputs(&layout, manifest, spooled_runs_in_place(job) ? own_folder : NULL);
    place_standard_input(&layout, manifest, &manifest->input, ATTR(In));
    place_standard_input(&layout, manifest, &manifest->program, ATTR(Cmd));
    place_outputs(&layout, manifest);
    if (log) {
        g_autofree char *name = digested("log", log, "");
        add_entry(&layout, &(SpoolEntry){.name = "log"});
        move_to(&layout, ATTR(UserLog), name);
    }
    return layout.moved;
}

void spooled_list_entries(const Ad *job, SpoolEntryHandler *handler, void *data)
{
    ad_unref(lay_out((Layout){"", .handler = handler, .data = data}, job));
}

/* Sets the attribute, unless the ad's parent says the same. With NULL it is undefined. */
static void set_sparingly(Ad *ad, Name name, const Expr *expr)
{
    g_autoptr(Expr) none = undefined();
    g_autoptr(Expr) wanted = expr_ref(expr ? expr : none);

    ad_remove(ad, name);
    const Expr *inherited = ad_lookup(ad, name);
    if (!expr_equal(wanted, inherited ? inherited : none))
        ad_set(ad, name, g_steal_pointer(&wanted));
}

static void rewrite(Ad *ad, const Ad *submitted, const char *folder)
{
    g_autoptr(Ad) moved = lay_out((Layout){.folder = folder}, submitted);

    ad_set_parent(moved, submitted);
    for (size_t i = 0; i < G_N_ELEMENTS(MOVED); i++) {
        Name name = name_intern(MOVED[i]);
        set_sparingly(ad, submitted_name(MOVED[i]), ad_lookup(submitted, name));
        set_sparingly(ad, name, ad_lookup(moved, name));
    }
}

static Ad *as_it_was(const Ad *job, const Ad *cluster)
{
    Ad *copy = ad_new(cluster);

    ad_update(copy, job);
    return copy;
}

void spooled_rewrite(Ad *cluster, const GPtrArray *jobs, const char *folder)
{
    g_autoptr(Ad) old_cluster = ad_flatten(cluster);

    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(Ad) submitted = as_it_was(jobs->pdata[i], old_cluster);
        if (i == 0)
            rewrite(cluster, submitted, folder);
        rewrite(jobs->pdata[i], submitted, folder);
    }
    ad_set_string(cluster, ATTR(KunturSpool), folder);
    ad_set_int(cluster, ATTR(StageInFinish), ad_get_int(cluster, ATTR(QDate), 0));
}

Ad *spooled_as_submitted(const Ad *job)
{
    Ad *submitted = ad_new(job);

    for (size_t i = 0; i < G_N_ELEMENTS(MOVED); i++)
        set_sparingly(submitted, name_intern(MOVED[i]), ad_lookup(job, submitted_name(MOVED[i])));
    return submitted;
}

/* With whose job it is, and none of its paths. */
static Ad *stand_in(const Ad *job, const char *folder, const char *output)
{
    const Name kept[] = {ATTR(ClusterId), ATTR(ProcId), ATTR(Owner)};
    Ad *ad = ad_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        set_sparingly(ad, kept[i], ad_lookup(job, kept[i]));
    ad_set_string(ad, ATTR(Iwd), folder);
    ad_set_string(ad, ATTR(Out), output);
    return ad;
}

Ad *spooled_log_as_output(const Ad *job)
{
    g_autofree char *path = log_path(job);

    if (!path)
        return NULL;
    Ad *ad = stand_in(job, "/", path);
    ad_set_string(ad, ATTR(TransferOutput), "");
    return ad;
}

Ad *spooled_into_folder(const Ad *job, const char *parent, const char *name)
{
    Ad *ad = stand_in(job, parent, SANDBOX_STDOUT);
    g_autofree char *old_log = log_path(job);
    g_autofree char *log = g_build_filename(name, "_condor_log", NULL);

    ad_set_string(ad, ATTR(Err), SANDBOX_STDERR);
    ad_set_string(ad, name_intern("OutputDirectory"), name);
    set_sparingly(ad, ATTR(TransferOutput), ad_lookup(job, ATTR(TransferOutput)));
    set_sparingly(ad, ATTR(PreserveRelativePaths), ad_lookup(job, ATTR(PreserveRelativePaths)));
    if (old_log)
        ad_set_string(ad, ATTR(UserLog), log);
    return ad;
}
