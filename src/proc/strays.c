#include "proc/strays.h"
#include "base/clock.h"
#include "base/log.h"

#include <math.h>
#include <stdint.h>
#include <sys/wait.h>

enum { WARNING_AGE = 10 /* seconds */ };

struct Strays {
    GHashTable *sightings; /* pid -> Sighting */
};

typedef struct {
    double first;
    bool reported;
} Sighting;

Strays *strays_new(void)
{
    Strays *strays = g_new(Strays, 1);

    strays->sightings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return strays;
}

void strays_free(Strays *strays)
{
    g_hash_table_unref(strays->sightings);
    g_free(strays);
}

static bool main_thread_has_child(idtype_t selector, pid_t pid)
{
    siginfo_t info;

    return waitid(selector, pid, &info, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) == 0;
}

bool strays_exist(void)
{
    return main_thread_has_child(P_ALL, 0);
}

static double note_sighting(Strays *strays, pid_t pid, double now)
{
    Sighting *sighting = g_hash_table_lookup(strays->sightings, GINT_TO_POINTER(pid));

    if (!sighting) {
        sighting = g_memdup2(&(Sighting){.first = now}, sizeof *sighting);
        g_hash_table_insert(strays->sightings, GINT_TO_POINTER(pid), sighting);
    }
    if (now - sighting->first > WARNING_AGE && !sighting->reported) {
        log_warning("process %d outlives SIGKILL, so its job cannot end; is it stuck in a file system?", pid);
        sighting->reported = true;
    }
    return sighting->first;
}

double strays_kill(Strays *strays, const ProcessTree *tree)
{
    g_autoptr(GArray) children = tree_children(tree);
    double now = clock_boot();
    double newest = -INFINITY;

    for (guint i = 0; i < children->len; i++) {
        pid_t pid = g_array_index(children, pid_t, i);
        if (!main_thread_has_child(P_PID, pid))
            continue;
        tree_kill(tree, pid);
        newest = fmax(newest, note_sighting(strays, pid, now));
    }
    return isinf(newest) ? now : newest; /* one that /proc does not show may be new */
}

void strays_forget(Strays *strays, pid_t pid)
{
    g_hash_table_remove(strays->sightings, GINT_TO_POINTER(pid));
}
