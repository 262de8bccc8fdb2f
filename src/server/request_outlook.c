#include "base/clock.h"
#include "job/attr.h"
#include "sched/outlook.h"
#include "server/requests.h"

static const double slice_seconds = 0.005;

static void describe_example(Ad *reply, Sched *sched, const Job *job)
{
    ad_set_int(reply, ATTR(ProcId), job->id.proc);
    ad_set_string(reply, FIELD(Message), sched_why(sched, job->scheduled).message);
}

bool request_outlook(Session *session, const Message *request, GError **error G_GNUC_UNUSED)
{
    Sched *sched = session->parts->sched;
    const Cluster *cluster =
        table_cluster(queue_table(session->parts->queue), (int)ad_get_int(request->head, FIELD(Cluster), 0));
    int64_t asked = ad_get_int(request->head, FIELD(Offset), 0), proc = MAX(asked, 0);
    int64_t size = cluster ? cluster->size : 0, hopeless = 0;
    double deadline = clock_boot() + slice_seconds;
    Ad *reply = session_reply(session)->head;

    sched_set_time(sched, clock_wall());
    g_autoptr(Outlook) outlook = outlook_new(sched);
    for (; proc < size && clock_boot() < deadline; proc++) {
        const Job *job = &cluster->jobs[proc];
        if (job->ad && job->scheduled && outlook_is_hopeless(outlook, job->scheduled) && hopeless++ == 0)
            describe_example(reply, sched, job);
    }
    ad_set_int(reply, FIELD(Count), hopeless);
    if (proc < size)
        ad_set_int(reply, FIELD(Offset), proc);
    session_send_reply(session);
    return true;
}
