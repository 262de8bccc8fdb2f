/* kuntur token: lets workers and users on other machines into the pool. */
#include "classad/eval.h"
#include "cli/arg_units.h"
#include "cli/grid.h"
#include "cli/records.h"
#include "cli/this_pool.h"
#include "client/client.h"
#include "wire/message.h"

#include <stdio.h>

enum { FLAG_WORKER = 1, FLAG_USER, FLAG_EXPIRES, FLAG_JSON, FLAG_ALL };

static const Flag flags[] = {
    {FLAG_WORKER, "w|orker", NULL, "create: a token with which any number of workers can join"},
    {FLAG_USER, "u|ser", "NAME", "create: a token with which commands act as that user"},
    {FLAG_EXPIRES, "e|xpires", "DURATION", "create: how long it works, such as 90s, 4h or 30d; by default for ever"},
    {FLAG_JSON, "j|son", NULL, "list: as JSON"},
    {FLAG_ALL, "a|ll", NULL, "list: also those that expired or were revoked in the last 30 days"},
    {0},
};

static bool read_order(Args *args, const char **user, int64_t *lifetime, GError **error)
{
    int roles = 0;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == FLAG_WORKER || arg.id == FLAG_USER) {
            *user = arg.id == FLAG_USER ? arg.values[0] : NULL;
            roles++;
        } else if (arg.id != FLAG_EXPIRES) {
            return arg_refuse(&arg, error);
        } else if (!arg_seconds(&arg, lifetime, error)) {
            return false;
        } else if (!*lifetime) {
            return fail(error, "%s must be at least 1s; leave it out for a token that does not expire", arg.text);
        }
    }
    return roles == 1 || fail(error, "a token is for workers or for one user; give either --worker or --user NAME");
}

static bool create(Args *args, GError **error)
{
    const char *user = NULL;
    int64_t lifetime = 0;
    g_autoptr(Client) client = read_order(args, &user, &lifetime, error) ? client_connect(error) : NULL;
    g_autofree char *token = client ? client_create_token(client, user, lifetime, error) : NULL;

    if (token)
        puts(token);
    return token != NULL;
}

static void cell_text(GString *out, const Ad *token, Name attribute)
{
    g_string_append(out, ad_get_string(token, attribute, "-"));
}

/* With the year, which the tables of jobs can do without. */
static void cell_moment(GString *out, const Ad *token, Name attribute)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(ad_get_int(token, attribute, 0));
    g_autofree char *text = moment && ad_lookup(token, attribute) ? g_date_time_format(moment, "%F %R") : NULL;

    g_string_append(out, text ? text : "never");
}

static GPtrArray *valid_ones(const GPtrArray *tokens)
{
    GPtrArray *valid = records_new();

    for (guint i = 0; i < tokens->len; i++) {
        if (g_str_equal(ad_get_string(tokens->pdata[i], FIELD(State), ""), "valid"))
            row_keep(tokens->pdata[i], valid);
    }
    return valid;
}

static void print_table(const GPtrArray *tokens)
{
    static const Column columns[] = {
        {"ID", -1, cell_text, &FIELD(Id)},
        {"ROLE", -1, cell_text, &FIELD(Role)},
        {"USER", -1, cell_text, &FIELD(User)},
        {"CREATED", -1, cell_moment, &FIELD(Created)},
        {"EXPIRES", -1, cell_moment, &FIELD(Expires)},
        {"STATE", -1, cell_text, &FIELD(State)},
        {"NOTE", -1, cell_text, &FIELD(Note)},
        {0},
    };
    g_autoptr(Grid) grid = grid_new(columns, "  ", 0);

    grid_add_headings(grid);
    for (guint i = 0; i < tokens->len; i++)
        grid_add_ad(tokens->pdata[i], grid);
}

static bool list(Args *args, GError **error)
{
    bool as_json = false;
    bool shows_all = false;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id != FLAG_JSON && arg.id != FLAG_ALL)
            return arg_refuse(&arg, error);
        as_json |= arg.id == FLAG_JSON;
        shows_all |= arg.id == FLAG_ALL;
    }
    g_autoptr(Client) client = client_connect(error);
    g_autoptr(GPtrArray) tokens = client ? client_list_tokens(client, error) : NULL;
    if (!tokens)
        return false;

    g_autoptr(GPtrArray) shown = shows_all ? g_ptr_array_ref(tokens) : valid_ones(tokens);
    (as_json ? records_print_json : print_table)(shown);
    return true;
}

static bool withdraw(Args *args, GError **error)
{
    Arg id;

    if (!args_next(args, &id) || id.id != ARG_WORD)
        return fail(error, "revoke must be followed by a token's id; `kuntur token list` shows them");
    g_autoptr(Client) client = args_end(args, error) ? client_connect(error) : NULL;
    if (!client || !client_revoke_token(client, id.text, error))
        return false;
    printf("Token %s is revoked.\n", id.text);
    return true;
}

static int run(Args *args, GError **error)
{
    static const Verb verbs[] = {{"create", create}, {"list", list}, {"revoke", withdraw}, {0}};

    return args_run_verb(args, verbs, error);
}

const Command cmd_token = {
    .name = "token",
    .usage = "create --worker | --user NAME [--expires DURATION] | list [--json] [--all] | revoke ID",
    .summary = "Let workers and users on other machines into the pool",
    .examples = "(umask 077; kuntur token create --worker > worker.token)\n"
                "kuntur token create --user ann --expires 90d\n"
                "kuntur token revoke 3fa91c07be52",
    .details = "The server needs SERVER_LISTEN. A token is printed once and is a secret: the server keeps only its\n"
               "digest. Revoking a token, or its expiry, cuts the connections that were made with it.",
    .verbs = "create list revoke",
    .flags = {flags, this_pool_flags},
    .has_two_dashes = true,
    .run = run,
};
