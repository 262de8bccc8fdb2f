/* What the server does for each request of wire/message.h. */
#pragma once
#include "server/session.h"

/* request_submit.c */
RequestHandler request_new_cluster, request_add_jobs, request_commit;

/* request_change.c */
RequestHandler request_act, request_edit;

/* request_spool.c: the connections on which submitters send and fetch files. */
RequestHandler request_spool, request_probe, request_fetch;

/* request_query.c: questions. */
RequestHandler request_list, request_tail;

/* Sends the next slice of the session's answer, if it has one. */
void request_continue_list(Session *session);

/* request_follow.c */
RequestHandler request_follow;

/* request_outlook.c */
RequestHandler request_outlook;

/* request_tokens.c */
RequestHandler request_create_token, request_list_tokens, request_revoke_token;

/* request_web.c */
RequestHandler request_web_address, request_renew_web_token;

/* request_pool.c: an administrator's changes, and the connections that workers make. */
RequestHandler request_set_submitter, request_set_machine, request_reconfig, request_join, request_transfer;

/* request_glidein.c */
RequestHandler request_add_glidein, request_remove_glidein;
