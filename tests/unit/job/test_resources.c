#include "job/attr.h"
#include "job/resources.h"

#include <math.h>

static void assert_amounts(Resources resources, int64_t cpus, int64_t memory, int64_t disk)
{
    g_assert_cmpint(resources.amount[RESOURCE_CPUS], ==, cpus);
    g_assert_cmpint(resources.amount[RESOURCE_MEMORY], ==, memory);
    g_assert_cmpint(resources.amount[RESOURCE_DISK], ==, disk);
}

static void test_slot_ad(void)
{
    g_autoptr(Ad) slot = ad_new(NULL);

    assert_amounts(resources_of_slot(slot), 0, 0, 0);
    resources_publish(&(Resources){{2, 256, 5000000000}}, slot);
    g_assert_cmpint(ad_get_int(slot, ATTR(Memory), 0), ==, 256);
    assert_amounts(resources_of_slot(slot), 2, 256, 5000000000);
    ad_set_int(slot, ATTR(Cpus), -1);
    assert_amounts(resources_of_slot(slot), 0, 256, 5000000000);
}

static void test_job_ad(void)
{
    g_autoptr(Ad) job = ad_new(NULL);

    resources_provision(&(Resources){{2, 256, 1024}}, job);
    g_assert_cmpint(ad_get_int(job, ATTR(DiskProvisioned), 0), ==, 1024);
    assert_amounts(resources_provisioned(job), 2, 256, 1024);
}

static void test_needed(void)
{
    static const struct {
        Value request;
        int64_t wanted;
    } cases[] = {
        {{VALUE_INT, .integer = 7}, 7},
        {{VALUE_INT, .integer = 0}, 1},
        {{VALUE_INT, .integer = INT64_MIN}, 1},
        {{VALUE_REAL, .real = 7.01}, 8},
        {{VALUE_BOOL, .boolean = true}, 1},
        {{VALUE_INT, .integer = INT64_MAX - 1}, RESOURCE_UNMEETABLE},
        {{VALUE_REAL, .real = INFINITY}, RESOURCE_UNMEETABLE},
        {{VALUE_REAL, .real = NAN}, RESOURCE_UNMEETABLE},
        {{VALUE_STRING, .string = "7"}, RESOURCE_UNMEETABLE},
        {{.type = VALUE_UNDEFINED}, RESOURCE_UNMEETABLE},
        {{.type = VALUE_ERROR}, RESOURCE_UNMEETABLE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(resource_needed(&cases[i].request), ==, cases[i].wanted);
}

static void test_grant(void)
{
    const Resources free = {{8, 1000, 5000}};

    assert_amounts(resources_grant(&(Resources){{1, 1, 1}}, &free), 1, 128, 1024);
    assert_amounts(resources_grant(&(Resources){{3, 256, 1025}}, &free), 3, 256, 2048);
    assert_amounts(resources_grant(&(Resources){{8, 900, 4097}}, &free), 8, 1000, 5000);
}

static void test_arithmetic(void)
{
    Resources resources = {{4, 100, 10}};
    const Resources other = {{1, 200, 10}};

    g_assert_true(resources_fit(&resources, &resources));
    g_assert_false(resources_fit(&resources, &other));
    g_assert_false(resources_fit(&other, &resources));
    resources_subtract(&resources, &other);
    assert_amounts(resources, 3, -100, 0);
    resources_add(&resources, &other);
    resources_lower_to(&resources, &other);
    assert_amounts(resources, 1, 100, 10);
    resources_raise_to(&resources, &(Resources){{0, 300, 10}});
    assert_amounts(resources, 1, 300, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/resources/slot-ad", test_slot_ad);
    g_test_add_func("/resources/job-ad", test_job_ad);
    g_test_add_func("/resources/needed", test_needed);
    g_test_add_func("/resources/grant", test_grant);
    g_test_add_func("/resources/arithmetic", test_arithmetic);
    return g_test_run();
}
