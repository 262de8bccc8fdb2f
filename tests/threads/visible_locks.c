/* GLib's locks are futexes in code that ThreadSanitizer has not instrumented. The linker sends Kuntur's calls through
 * these wrappers, which tell it of the order that GLib guarantees and of no more: a queue or a pool orders only what
 * concerns the item that it carries. There is no list of suppressions. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker and the sanitizer set the names */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name

WRAP(g_mutex_lock);
WRAP(g_mutex_unlock);
WRAP(g_cond_wait_until);
WRAP(g_async_queue_push);
WRAP(g_async_queue_pop);
WRAP(g_async_queue_try_pop);
WRAP(g_thread_pool_new);
WRAP(g_thread_pool_push);
WRAP(g_thread_pool_free);
WRAP(g_atomic_rc_box_release_full);
WRAP(g_thread_pool_set_max_threads);
WRAP(g_date_time_new_now_local);
WRAP(g_strerror);

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The sanitizer ignores the call's accesses: those of GLib to what it alone touches, under its own lock. */
#define UNSEEN(call) \
    (AnnotateIgnoreWritesBegin(__FILE__, __LINE__), (call), AnnotateIgnoreWritesEnd(__FILE__, __LINE__))

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

gboolean __wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 deadline)
{
    __tsan_release(mutex);
    gboolean was_signalled = __real_g_cond_wait_until(condition, mutex, deadline);
    __tsan_acquire(mutex);
    return was_signalled;
}

static void *acquired(void *item)
{
    if (item)
        __tsan_acquire(item);
    return item;
}

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    UNSEEN(__real_g_async_queue_push(queue, item));
}

void *__wrap_g_async_queue_pop(GAsyncQueue *queue)
{
    return acquired(__real_g_async_queue_pop(queue));
}

void *__wrap_g_async_queue_try_pop(GAsyncQueue *queue)
{
    return acquired(__real_g_async_queue_try_pop(queue));
}

typedef struct {
    GFunc function;
    void *data;
} Work;

static void do_work(void *item, void *data)
{
    Work *work = data;

    __tsan_acquire(item);
    work->function(item, work->data);
    __tsan_release(work);
}

GThreadPool *__wrap_g_thread_pool_new(GFunc function, void *data, int threads, gboolean exclusive, GError **error)
{
    Work *work = g_memdup2(&(Work){function, data}, sizeof(Work));
    GThreadPool *pool;

    UNSEEN(pool = __real_g_thread_pool_new(do_work, work, threads, exclusive, error));
    return pool;
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *item, GError **error)
{
    gboolean pushed;

    __tsan_release(item);
    UNSEEN(pushed = __real_g_thread_pool_push(pool, item, error));
    return pushed;
}

void __wrap_g_thread_pool_free(GThreadPool *pool, gboolean at_once, gboolean waits)
{
    Work *work;

    UNSEEN(work = pool->user_data); /* the pool's last thread may be the one to free it */
    UNSEEN(__real_g_thread_pool_free(pool, at_once, waits));
    if (waits)
        g_free(acquired(work));
}

gboolean __wrap_g_thread_pool_set_max_threads(GThreadPool *pool, int threads, GError **error)
{
    gboolean was_set;

    UNSEEN(was_set = __real_g_thread_pool_set_max_threads(pool, threads, error));
    return was_set;
}

/* GLib caches the time zone. */
GDateTime *__wrap_g_date_time_new_now_local(void)
{
    GDateTime *now;

    UNSEEN(now = __real_g_date_time_new_now_local());
    return now;
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    clear_box(acquired(box));
}

void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    clear_box = clear;
    __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

const char *__wrap_g_strerror(int number)
{
    const char *text;

    UNSEEN(text = __real_g_strerror(number));
    return text;
}

/* The sanitizer takes every clone for a fork, and would reset the state that the child shares with its parent.
 * It also takes the child's descriptors for the parent's, so the few steps before an exec go unchecked. */
int __clone(int (*function)(void *), void *stack, int flags, void *data, ...);
int __wrap_clone(int (*function)(void *), void *stack, int flags, void *data, pid_t *id);

int __wrap_clone(int (*function)(void *), void *stack, int flags, void *data, pid_t *id)
{
    int child;

    UNSEEN(child = __clone(function, stack, flags, data, id));
    return child;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
