#include "eventlog/format.h"
#include "classad/print.h"
#include "classad/xml.h"
#include "eventlog/event_ad.h"
#include "eventlog/prose.h"
#include "job/id.h"

#include <stdio.h>

static void append_text(GString *out, EventlogStyle style, const Occasion *occasion, double when)
{
    JobId id = job_id_of(occasion->job);
    char header[64];

    snprintf(header, sizeof header, "%03d (%03d.%03d.000) ", (int)occasion->event, id.cluster, id.proc);
    g_string_append(out, header);
    eventlog_style_stamp(out, style, when);
    g_string_append_c(out, ' ');
    prose_append(out, occasion);
    g_string_append(out, "...\n");
}

static void append_ad(GString *out, EventlogStyle style, const Occasion *occasion, double when)
{
    g_autoptr(GString) stamp = g_string_new(NULL);

    eventlog_style_stamp(stamp, style, when);
    g_autoptr(Ad) ad = event_ad_new(occasion, stamp->str);
    (style.syntax == EVENTLOG_XML ? ad_print_xml : ad_print_json)(out, ad);
    g_string_append_c(out, '\n');
}

void eventlog_record(GString *out, EventlogStyle style, JobEvent event, const Ad *job, const char *host, double when)
{
    (style.syntax == EVENTLOG_TEXT ? append_text : append_ad)(out, style, &(Occasion){event, job, host}, when);
}
