/* kuntur web: says where the dashboard is. */
#include "cli/this_pool.h"
#include "client/client.h"

#include <stdio.h>

enum { FLAG_TOKEN = 1, FLAG_RENEW };

static const Flag flags[] = {
    {FLAG_TOKEN, "t|oken", NULL, "print only the token, for a script or for Prometheus"},
    {FLAG_RENEW, "renew", NULL, "first replace the token, which locks out whoever has the old one"},
    {0},
};

static bool print_address(Args *args, GError **error)
{
    bool only_token = false, renews = false;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == ARG_WORD)
            return arg_refuse(&arg, error);
        *(arg.id == FLAG_TOKEN ? &only_token : &renews) = true;
    }

    g_autoptr(Client) client = client_connect(error);
    g_autofree char *address = client ? client_web_address(client, renews, error) : NULL;
    if (!address)
        return false;

    const char *equals = strchr(address, '=');
    if (only_token && !equals)
        return fail(error, "the dashboard needs no token, since WEB_PUBLIC is true");
    puts(only_token ? equals + 1 : address);
    return true;
}

static int run(Args *args, GError **error)
{
    return print_address(args, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_web = {
    .name = "web",
    .usage = "[FLAGS]",
    .summary = "Print the address of the pool's dashboard",
    .examples = "xdg-open \"$(kuntur web)\"\n"
                "kuntur web --token > web.token  # for Prometheus's credentials_file\n"
                "kuntur web --renew  # after the address has reached the wrong people",
    .details =
        "WEB_LISTEN = host:port turns the dashboard on. The address carries a token, unless WEB_PUBLIC is true.\n"
        "Any user of the pool may ask for it, and an administrator may renew it.",
    .flags = {flags, this_pool_flags},
    .has_two_dashes = true,
    .run = run,
};
