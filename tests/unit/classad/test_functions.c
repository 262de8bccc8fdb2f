#include "support.h"

static void test_signatures(void)
{
    static const Case cases[] = {
        {"noSuchFunction(1)", "error"},     {"TOUPPER(\"x\")", "\"X\""},
        {"substr(\"text\")", "error"},      {"substr(\"text\", 1, 2, 3)", "error"},
        {"substr(\"text\", 1.5)", "error"}, {"substr(error, absent)", "undefined"},
        {"regexp(error, absent)", "error"}, {"regexp(4, absent)", "undefined"},
        {"strcat(error, absent)", "error"}, {"strcat(1, 2, 3, 4, 5, absent)", "undefined"},
        {"splitSlotName(absent)", "error"}, {"ifThenElse(1, \"lazy\", noSuchFunction())", "\"lazy\""},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_conversions(void)
{
    static const Case cases[] = {
        {"int(\"17 llamas\")", "17"},
        {"int(\"9007199254740993\")", "9007199254740993"},
        {"int(-1e40)", "-9223372036854775808"},
        {"int(real(\"NaN\"))", "error"},
        {"real(\"llama\")", "error"},
        {"real(relTime(75))", "75.0"},
        {"bool(\"tRUE\")", "true"},
        {"bool(\"1\")", "undefined"},
        {"string(0.25)", "\"2.500000000000000E-01\""},
        {"string({3, x + 1})", "\"{ 3,x + 1 }\""},
        {"isString(string(3)) && isList({3}) && isClassAd([]) && !isReal(3)", "true"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_numbers(void)
{
    static const Case cases[] = {
        {"floor(-0.1)", "-1"},
        {"ceiling(\"7.01\")", "8"},
        {"round(6.5) + round(7.5)", "14"},
        {"pow(3, 39)", "4052555153018976267"},
        {"pow(2, -2)", "0.25"},
        {"quantize(130, 64)", "192"},
        {"quantize(-7, 3)", "-6"},
        {"quantize(9007199254740993, 2)", "9007199254740994"},
        {"quantize(4.5, 2)", "6.0"},
        {"quantize(9, 0)", "9"},
        {"quantize(9, {1, 12, \"never read\"})", "12"},
        {"quantize(13, {1, 5})", "15"},
        {"sum({1, absent, true, 0.5})", "2.5"},
        {"avg({2, 5})", "3.5"},
        {"min({4, 9.5})", "4.0"},
        {"max({-4, -9})", "-4"},
        {"max({absent})", "undefined"},
        {"random(1)", "0"},
        {"random(0)", "error"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_strings(void)
{
    static const Case cases[] = {
        {"join(\"/\", {\"usr\", absent, 7})", "\"usr/7\""},
        {"join(absent)", "undefined"},
        {"join(\"+\", {1}, {2})", "\"{ 1 }+{ 2 }\""},
        {"substr(\"titicaca\", -4, -2)", "\"ca\""},
        {"substr(\"titicaca\", -9223372036854775808, 9223372036854775807)", "\"titicaca\""},
        {"toLower(\"ÑANDU\")", "\"Ñandu\""},
        {"strcmp(\"b\", \"D\") + stricmp(\"b\", \"D\")", "0"},
        {"versionLT(\"8.9.13\", \"8.10.0\")", "true"},
        {"versioncmp(\"4.02\", \"4.2\") < 0", "true"},
        {"version_in_range(\"24.0\", \"9.0\", \"25.1\")", "true"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_lists(void)
{
    static const Case cases[] = {
        {"size(\"ñu\") + size({0}) + size([n = 0])", "5"},
        {"member(\"GPU\", {7, \"gpu\"})", "true"},
        {"identicalMember(\"GPU\", {7, \"gpu\"})", "false"},
        {"identicalMember(absent, {absent})", "true"},
        {"anyCompare(\">=\", {1, absent, 9}, 9)", "true"},
        {"allCompare(\">=\", {9, absent}, 9)", "false"},
        {"allCompare(\"=>\", {9}, 9)", "error"},
        {"split(\"x, y, ,z\")", "{ \"x\",\"y\",\"\",\"z\" }"},
        {"split(\"x;:y\", \":;\")", "{ \"x\",\"y\" }"},
        {"splitUserName(\"sisa@a@b\")", "{ \"sisa\",\"a@b\" }"},
        {"splitSlotName(\"host\")", "{ \"\",\"host\" }"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_string_lists(void)
{
    static const Case cases[] = {
        {"stringListSize(\" x,, y z \")", "3"},
        {"stringListSum(\"2, 40\")", "42"},
        {"stringListAvg(\"2, 5\")", "3.5"},
        {"stringListMax(\"-6, -2\")", "-2"},
        {"stringListMin(\"6, two\")", "error"},
        {"stringListMember(\"x y\", \"w | x y \", \"|\")", "true"},
        {"stringListIMember(\"X\", absent)", "false"},
        {"stringListsIntersect(\"c, b, a\", \"z, c\")", "true"},
        {"stringListSubsetMatch(\"c, a, c\", \"a, b, c\")", "true"},
        {"stringListSubsetMatch(\"c, D\", \"c, d\")", "false"},
        {"stringListISubsetMatch(\"c, D\", \"d, C\")", "true"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_regular_expressions(void)
{
    static const Case cases[] = {
        {"regexp(\"^NODE\\\\d+$\", \"node12\", \"i\")", "true"},
        {"regexp(\"^NODE\\\\d+$\", \"node12\")", "false"},
        {"regexp(\"no de\", \"node\", \"x\")", "true"},
        {"regexp(\"^.$\", \"\\377\")", "true"},
        {"regexp(\"*\", \"\")", "error"},
        {"regexpMember(\"z\", {absent, \"y\"})", "undefined"},
        {"stringList_regexpMember(\"^Y\", \"x;y\", \";\", \"i\")", "true"},
        {"regexps(\"(\\\\d+)\\\\.(\\\\d+)\", \"job 12.3\", \"\\\\2 of \\\\1\")", "\"3 of 12\""},
        {"regexps(\"z\", \"job\", \"found\")", "\"\""},
        {"regexps(\"(x)|(o)\", \"job\", \"<\\\\1\\\\2>\")", "\"<o>\""},
        {"regexps(\"o\", \"job\", \"\\\\1\")", "error"},
        {"replace(\"o\", \"foo\", \"0\")", "\"f0o\""},
        {"replaceAll(\"^o\", \"ooo\", \"0\")", "\"0oo\""},
        {"replaceAll(\"o*\", \"fob\", \"-\")", "\"-f--b-\""},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_times(void)
{
    static const Case cases[] = {
        {"time()", "1700000000"},
        {"formatTime()", "\"Tue Nov 14 17:13:20 2023\""},
        {"formatTime(0, \"%F %R\")", "\"1969-12-31 19:00\""},
        {"formatTime(9223372036854775807)", "error"},
        {"interval(93784)", "\"1+02:03:04\""},
        {"interval(-65)", "\"-1:05\""},
        {"absTime()", "absTime(\"2023-11-14T17:13:20-05:00\")"},
        {"absTime(\"20240229 1200 +0530\")", "absTime(\"2024-02-29T12:00:00+05:30\")"},
        {"absTime(strcat(\"2024-02-\", 29)) - absTime(\"2024-02-28T05:00:00Z\")", "relTime(\"1+00:00:00\")"},
        {"absTime(1e300)", "error"},
        {"absTime(\"soon\")", "error"},
        {"relTime(\"2h 5s\") / 2", "relTime(\"01:00:02.500\")"},
        {"relTime(5) / 0", "error"},
        {"relTime(\"3s 2h\")", "error"},
        {"dayTime() + timeZoneOffset()", "relTime(\"12:13:20\")"},
        {"getYear(currentTime()) * 100 + getMonth(currentTime())", "202311"},
        {"getHours(relTime(\"3+04:00:00\"))", "4"},
        {"splitTime(absTime(0, 7200)).Hours", "2"},
        {"splitTime(relTime(-3661)).Hours", "-1"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_expressions_as_data(void)
{
    static const Case cases[] = {
        {"eval(strcat(\"Ne\", \"ed * 2\"))", "8"},
        {"eval(\"1 +\")", "error"},
        {"unparse(Wants)", "\"Size >= Need && TARGET.Need\""},
        {"unparse(1)", "error"},
        {"unresolved(Both)", "\"Gpu.Count,Need,Size\""},
        {"unresolved(Both, \"^siz\")", "true"},
        {"unresolved(Absent)", "undefined"},
        {"evalInEachContext(Size + Spare, Cards)", "{ 3,10,undefined }"},
        {"countMatches(MY.Wants, TARGET.Cards)", "1"},
        {"countMatches(Size == 7 && Name == \"x\", {[Size = 1], [KunturWildcard = true]})", "1"},
    };

    CHECK_VALUES(cases, "[Need = 4; Wants = Size >= Need && TARGET.Need; Both = Wants || Both || Gpu.Count]",
                 "[Spare = 1; Cards = {[Size = 2], Big, Absent}; Big = [Size = 9]]");
}

static void test_jobs(void)
{
    static const Case cases[] = {
        {"argsToList(\"-n 'two words' '' it''''s\")", "{ \"-n\",\"two words\",\"\",\"it's\" }"},
        {"argsToList(\"'a  b'\", 1)", "{ \"'a\",\"b'\" }"},
        {"argsToList(\"'open\")", "error"},
        {"listToArgs({\"two words\", \"\", \"it's\"})", "\"two' 'words '' it''''s\""},
        {"listToArgs({\"two words\"}, 1)", "error"},
        {"envV1ToV2(\"Z=last one; A=\")", "\"A= Z=last' 'one\""},
        {"envV1ToV2(\"no equals\")", "error"},
        {"mergeEnvironment(\"X=1 Y=1\", absent, \"X=2\")", "\"X=2 Y=1\""},
        {"substr(userHome(\"root\"), 0, 1)", "\"/\""},
        {"userHome(absent, \"/tmp\")", "\"/tmp\""},
        {"userMap(\"groups\", \"sisa\", \"a\", \"default\")", "\"default\""},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "PET5", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/functions/signatures", test_signatures);
    g_test_add_func("/functions/conversions", test_conversions);
    g_test_add_func("/functions/numbers", test_numbers);
    g_test_add_func("/functions/strings", test_strings);
    g_test_add_func("/functions/lists", test_lists);
    g_test_add_func("/functions/string-lists", test_string_lists);
    g_test_add_func("/functions/regular-expressions", test_regular_expressions);
    g_test_add_func("/functions/times", test_times);
    g_test_add_func("/functions/expressions-as-data", test_expressions_as_data);
    g_test_add_func("/functions/jobs", test_jobs);
    return g_test_run();
}
