#include "cli/printer.h"
#include "support.h"

static void assert_prints(Printer *printer, const char *expected)
{
    g_autoptr(Ad) cluster = make_ad(NULL, "ClusterId=7;Animal=\"llama\";Next=ProcId+1");
    g_autoptr(Ad) first = make_ad(cluster, "ProcId=0");
    g_autoptr(Ad) second = make_ad(cluster, "ProcId=10;Animal=\"vicuña  x\"");

    capture_output();
    printer_print(first, printer);
    printer_print(second, printer);
    printer_finish(printer, false);
    assert_printed(expected);
}

static void test_autoformat(void)
{
    static const char *const cases[][2] = {
        {"", "llama 1\nvicuña  x 11\n"},
        {"jt", "7.0\tllama\t1\n7.10\tvicuña  x\t11\n"},
        {"V,", "\"llama\", 1\n\"vicuña  x\", 11\n"},
        {"jl", "ID = 7.0 Animal = llama Next = 1\nID = 7.10 Animal = vicuña  x Next = 11\n"},
        {"n", "llama\n 1\nvicuña  x\n 11\n"},
        {"lrng", "\nAnimal = \"llama\"\nNext = ProcId + 1\n\nAnimal = \"vicuña  x\"\nNext = ProcId + 1\n"},
        {"jh", " ID  Animal    Next\n7.0  llama     1\n7.10 vicuña  x 11\n"},
    };
    char *expressions[] = {(char *)"Animal", (char *)"Next"};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Printer) printer = printer_new();
        g_assert_false(printer_is_chosen(printer));
        g_assert_true(printer_add_autoformat(printer, cases[i][0], expressions, 2, NULL));
        assert_prints(printer, cases[i][1]);
    }
}

static void test_format_adds_no_spacing(void)
{
    g_autoptr(Printer) printer = printer_new();

    g_assert_true(printer_add_format(printer, "%d:", "ProcId", NULL));
    g_assert_true(printer_add_format(printer, "%d|", "Next", NULL));
    assert_prints(printer, "0:1|10:11|");
}

static void test_whole_ads(void)
{
    static const char *const expected[] = {
        [FORM_LONG] = "Animal = \"llama\"\nProcId = 0\n\nAnimal = \"vicuña  x\"\nProcId = 10\n\n",
        [FORM_JSON] = "[\n{\n  \"Animal\": \"llama\",\n  \"ProcId\": 0\n}\n,\n"
                      "{\n  \"Animal\": \"vicuña  x\",\n  \"ProcId\": 10\n}\n]\n",
        [FORM_JSON_LINES] = "{\"Animal\": \"llama\",\"ProcId\": 0}\n{\"Animal\": \"vicuña  x\",\"ProcId\": 10}\n",
    };

    for (AdForm form = FORM_LONG; form <= FORM_JSON_LINES; form++) {
        g_autoptr(Printer) printer = printer_new();
        printer_set_form(printer, form);
        printer_set_form(printer, FORM_LONG);
        printer_add_attributes(printer, "procid, ANIMAL,,Wings");
        assert_prints(printer, expected[form]);
    }
}

static void test_no_ads(void)
{
    g_autoptr(Printer) json = printer_new();
    g_autoptr(Printer) headed = printer_new();

    printer_set_form(json, FORM_JSON);
    g_assert_true(printer_add_autoformat(headed, "h", (char *[]){(char *)"Owner"}, 1, NULL));
    capture_output();
    printer_finish(json, false);
    printer_finish(headed, false);
    printer_finish(json, true);
    assert_printed("Owner\n[\n]\n");
}

static void test_xml(void)
{
    g_autoptr(Printer) printer = printer_new();
    g_autoptr(Ad) ad = make_ad(NULL, "L={1,2.5,true,undefined,error,[x=y<3]};S=\"a&\\n</c>\\001\\377\"");

    printer_set_form(printer, FORM_XML);
    capture_output();
    printer_print(ad, printer);
    printer_finish(printer, false);
    assert_printed("<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n<c>\n"
                   "    <a n=\"L\"><l><i>1</i><r>2.500000000000000E+00</r><b v=\"t\"/><un/><er/><c>\n"
                   "        <a n=\"x\"><e>y &lt; 3</e></a>\n"
                   "    </c></l></a>\n"
                   "    <a n=\"S\"><s>a&amp;&#10;&lt;/c&gt;\uFFFD\uFFFD</s></a>\n"
                   "</c>\n</classads>\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/printer/autoformat", test_autoformat);
    g_test_add_func("/printer/format-adds-no-spacing", test_format_adds_no_spacing);
    g_test_add_func("/printer/whole-ads", test_whole_ads);
    g_test_add_func("/printer/no-ads", test_no_ads);
    g_test_add_func("/printer/xml", test_xml);
    return g_test_run();
}
