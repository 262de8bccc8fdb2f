/* What does and does not part a class. The cost of a decision rests on this. */
#include "rig.h"
#include "sched/signature.h"

static const char resource_clauses[] = "Requirements = (TARGET.Memory >= RequestMemory) && RequestCpus <= Cpus;";

static Signature sign_job(Signer *signer, const char *attributes)
{
    g_autofree char *text = g_strconcat(resource_clauses, attributes, NULL);
    g_autoptr(Ad) ad = ad_from_text(text);

    return signer_sign_job(signer, ad);
}

static Signature sign_machine(Signer *signer, const char *attributes)
{
    g_autoptr(Ad) ad = ad_from_text(attributes);

    return signer_sign_machine(signer, ad);
}

typedef struct {
    const char *reader; /* an ad of the other side */
    const char *one, *another;
    bool same_class;
} Case;

typedef Signature Sign(Signer *signer, const char *attributes);

static void check_case(const Case *c, Sign *sign, Sign *sign_reader)
{
    Signer *signer = signer_new(&(Policy){0});
    Signature reader = sign_reader(signer, c->reader);
    g_auto(Signature) one = sign(signer, c->one);
    g_auto(Signature) another = sign(signer, c->another);

    g_test_message("%s | %s | %s", c->reader, c->one, c->another);
    g_assert_cmpint(signature_equal(&one, &another), ==, c->same_class);
    g_assert_true(!c->same_class || signature_hash(&one) == signature_hash(&another));
    signature_clear(&reader);
    signer_free(signer);
}

static void test_jobs(void)
{
    static const Case cases[] = {
        {"", "Cmd = \"a\"; Owner = \"ann\"; JobPrio = 1", "Cmd = \"b\"; Owner = \"bob\"", true},
        {"", "RequestMemory = 1", "RequestMemory = 2 * Size; Size = 4", true},
        {"Start = RequestMemory <= MY.Memory", "RequestMemory = 1", "RequestMemory = 2", true},
        {"Start = RequestMemory < 2", "RequestMemory = 1", "RequestMemory = 2", false},
        {"Start = RequestMemory < 9", "RequestMemory = 1", "RequestMemory = 4 * Size; Size = 2", true},
        {"Start = Small; Small = RequestMemory < Most; Most = 9", "RequestMemory = 1", "RequestMemory = 2", true},
        {"Start = RequestMemory < Memory / 2; Memory = 99", "RequestMemory = 1", "RequestMemory = 2", false},
        {"Start = RequestMemory < 9 * RequestCpus", "RequestMemory = 1", "RequestMemory = 2", false},
        {"", "RequestMemory = TotalMemory / 2", "RequestMemory = TotalMemory / 3", false},
        {"Start = Size > 1; Size = 5", "Size = 1", "Size = 2", true},
        {"Start = Size > 1", "Size = 1", "", false},
        {"Rank = A; A = TARGET.B", "B = C; C = 1", "B = C; C = 2", false},
        {"Unread = TARGET.B", "B = 1", "B = 2", true},
        {"Start = A", "A = B; B = A; C = 1", "b = a; a = b; C = 2", true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_case(&cases[i], sign_job, sign_machine);
}

static void test_machines(void)
{
    static const Case cases[] = {
        {"", "Machine = \"a\"; Cpus = 1; Memory = 5", "Machine = \"b\"; Cpus = 2; Memory = 6", true},
        {"Rank = TARGET.Memory", "Memory = 5", "Memory = 6", true},
        {"Rank = TotalMemory", "TotalMemory = 5", "TotalMemory = 6", false},
        {"", "Start = Open; Open = true", "Start = Open; Open = false", false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_case(&cases[i], sign_machine, sign_job);
}

static void test_signature_is_reused_only_on_the_same_grounds(void)
{
    static const struct {
        const char *job;
        bool is_reused;
        int64_t memory;
    } jobs[] = {
        {"RequestMemory = Size * 2; Size = 3; Owner = \"ann\"", false, 6},
        {"RequestMemory = Size * 2; Size = 3; Owner = \"bob\"", true, 6},
        {"RequestMemory = Size * 2; Size = 4", false, 8},
        {"RequestMemory = 5", false, 5},
        {"RequestMemory = 7; Size = 1", true, 7},
        {"RequestMemory = 7; Rank = Memory", false, 7},
        {"RequestMemory = 4 + 5; Rank = Memory", false, 9},
        {"Rank = Memory", false, RESOURCE_UNMEETABLE},
    };
    Policy policy = {0};
    Signer *signer = signer_new(&policy);
    g_auto(Signature) last = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(Ad) job = ad_from_text(jobs[i].job);
        Signature signature = signer_sign_job(signer, job);
        g_test_message("%s", jobs[i].job);
        g_assert_cmpint(signature.ad == last.ad, ==, jobs[i].is_reused);
        g_assert_cmpint(signer_need(signer, job, RESOURCE_MEMORY), ==, jobs[i].memory);
        signature_clear(&last);
        last = signature;
    }
    signer_free(signer);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/classes/signature-is-reused", test_signature_is_reused_only_on_the_same_grounds);
    g_test_add_func("/classes/jobs", test_jobs);
    g_test_add_func("/classes/machines", test_machines);
    return g_test_run();
}
