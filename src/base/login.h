/* A Unix account that root acts for. It is never root itself. */
#pragma once
#include "base/error.h"

#include <sys/types.h>

typedef struct {
    char *name;
    char *home;
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
} Login;

/* NULL, with errno set, if there is no such account (ENOENT), its uid is 0 (EPERM) or the lookup failed (EIO). */
Login *login_find(const char *name, GError **error);

/* References may pass between threads. Both take NULL. */
Login *login_ref(const Login *login);
void login_unref(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_unref)

/* The name of the account with this uid, for the caller to free; NULL if there is none. */
char *login_name_of(uid_t uid);

/* Gives up root for good, in a process of one thread. It makes system calls and nothing else, so the process may share
 * another's memory. Like the next one, it sets errno on failure. */
bool login_become(const Login *login);

/* Gives the account a private folder, new unless it exists, in a folder where nobody but root can replace it. */
bool login_make_folder(const Login *login, const char *path);

/* Replaces the environment with the least that a program of the account needs. */
void login_reset_environment(const Login *login);

/* Calls work(data) with the account's rights to files, and with no descriptor but `fd`, which may be -1. To the caller
 * it is a plain call, and with no login it is one. False, with errno set, if the call could not be made.
 * The real uid stays root's, so the work must not ask access(), nor g_file_test whether a file exists. */
bool login_call(const Login *login, int fd, void (*work)(void *data), void *data);
