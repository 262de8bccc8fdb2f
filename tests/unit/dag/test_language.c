#include "sample.h"

#define AB "JOB A a\nJOB B b\n"

typedef struct {
    const char *text;
    const char *expected; /* all that sample_describe says, or the start of it if that is a mistake */
} Case;

static void check_cases(const Case *cases)
{
    for (; cases->text; cases++) {
        g_autoptr(Dag) dag = sample_dag(cases->text);
        g_autofree char *found = sample_describe(dag);
        if (!dag->mistakes->len || !g_str_has_prefix(found, cases->expected))
            g_assert_cmpstr(found, ==, cases->expected);
    }
}

static void test_nodes(void)
{
    check_cases((const Case[]){
        {"", ""},
        {"JOB A a DONE DIR d NOOP\nNODE a \"two words\"", "A(a dir=d noop done) a(two words)"},
        {"FINAL F f\nSERVICE S s\nPROVISIONER P p\nSUBDAG EXTERNAL I i.dag DIR d",
         "F(f final) S(s service) P(p provisioner) I(i.dag subdag dir=d)"},
        {"JOB A {\n  x = 1 \\\n# kept\n  } NOOP\nJOB B b", "A(  x = 1 \\\n# kept\n noop) B(b)"},
        {"JOB A @=end DIR d\n}\n@ending\n@end", "A(}\n@ending\n dir=d)"},
        {"JOB A {\n}", "A()"},
        {"JOB A named\nSUBMIT_DESCRIPTION named {\nx = 1\n}\nSUBDAG EXTERNAL B named", "A(x = 1\n) B(named subdag)"},
        {"FINAL F f DONE\nDONE F", "F(f final)"},
        {0}});
}

static void test_files_as_people_save_them(void)
{
    check_cases((const Case[]){
        {"\xEF\xBB\xBFjob A a\r\n\r\n\tJob B  b \r\nParent A child B\r\nvars A x=\"1\"\r", "A(a x[1]) B(b) A>B"},
        {"# one \\\n// two\nJOB A\\\n  # three\n a \\\n NOOP \\", "A(a noop)"},
        {"JOB A a\nVARS A x=\"one\\\n   two\"", "A(a x[one two])"},
        {"JOB A a \\\n\nJOB B b\n\\\n\\\n", "A(a) B(b)"},
        {"RETRY B 1\nPARENT A CHILD B\n" AB, "A(a) B(b retry=1) A>B"},
        {"JOB A a\nabort_dag_on A 1\npre-skip A 2", "A(a skip=2 abort=1)"},
        {0}});
}

static void test_node_commands(void)
{
    check_cases((const Case[]){
        {AB "RETRY A 3 UNLESS-EXIT -9\nPRIORITY B -2\nDONE B", "A(a retry=3 unless=-9) B(b done priority=-2)"},
        {AB "ABORT-DAG-ON A 3 RETURN 0\nPRE_SKIP B 7", "A(a abort=3 return=0) B(b skip=7)"},
        {AB "MAXJOBS big 2\nCATEGORY A big\nCATEGORY B small", "A(a big:2) B(b small:-1)"},
        {AB "TOLERANCE A 150% WAIT\nTOLERANCE B 2 FAIL-FAST", "A(a tolerance=100%/2) B(b tolerance=2/1)"},
        {AB "SAVE_POINT_FILE A\nSAVE_POINT_FILE B ./b", "A(a save=A-flow.dag.save) B(b save=./b)"},
        {AB "SCRIPT PRE A x \"$JOB  it's\nSCRIPT HOLD A h", "A(a pre[x \"$JOB  it's] hold[h]) B(b)"},
        {AB "SCRIPT DEBUG f STDERR DEFER 4 60 POST B y", "A(a) B(b post[y] defer=4 for=60 stderr=f)"},
        {AB "FINAL F f\nSERVICE S s\nRETRY A 1\nRETRY all_nodes 2\nRETRY B 3",
         "A(a retry=2) B(b retry=3) F(f final) S(s service)"},
        {0}});
}

static void test_vars(void)
{
    check_cases((const Case[]){
        {"JOB A a\nVARS A x = \"a \\\"b\\\" \\\\c\" y='it\\'s' z=plain e=\"\"",
         "A(a x[a \"b\" \\c] y[it's] z[plain] e[])"},
        {"JOB A a\nVARS A APPEND +X=\"1\" My.Y=\"$(z)\"", "A(a >My.X[1] >My.Y[$(z)])"},
        {"JOB A a\nVARS A +X=1 y=2\nVARS A APPEND My.X=3\nVARS A z=4", "A(a y[2] z[4] >My.X[3])"},
        {"JOB A a\nVARS A append = \"1\"", "A(a append[1])"},
        {AB "VARS A x=\"1\" y=\"2\"\nVARS ALL_NODES x=\"3\"\nVARS B x=\"4\"", "A(a y[2] x[3]) B(b x[4])"},
        {0}});
}

static void test_links(void)
{
    check_cases((const Case[]){
        {AB "JOB C c\nJOB D d\nPARENT B A B CHILD D C\nWEAK PARENT A CHILD B", "A(a) B(b) C(c) D(d) A,B>C,D A~B"},
        {AB "PARENT A CHILD A", "flow.dag:3: these nodes form a cycle, so none of them could start: A -> A"},
        {"JOB T t\n" AB "JOB C c\nJOB S s\nPARENT C CHILD T A\nPARENT B CHILD C\nPARENT S A CHILD B\nPARENT S CHILD T",
         "flow.dag:8: these nodes form a cycle, so none of them could start: B -> C -> A -> B"},
        {0}});
}

static void test_mistakes(void)
{
    check_cases((const Case[]){
        {"JOB A a\nPARNET A", "flow.dag:2: \"PARNET\" is not a DAG command; did you mean PARENT?"},
        {"JOB align a\nRETRY Aling 1", "flow.dag:2: there is no node named Aling; did you mean align?"},
        {"JOB\u00A0one a", "flow.dag:1: \"JOB\u00A0one\" is not a DAG command (there is a no-break space here"},
        {"JOB A", "flow.dag:1: the file is missing; write JOB NAME FILE"},
        {"JOB A a # first", "flow.dag:1: a comment needs a line of its own"},
        {"JOB A a\n\nJOB A b", "flow.dag:3: there is already a node named A, at flow.dag:1"},
        {"JOB child a", "flow.dag:1: child is a reserved word"},
        {"JOB a+b a", "flow.dag:1: the name a+b has a +"},
        {"\nJOB A {\nx = 1 }", "flow.dag:2: the description that starts here has no end; close it with }"},
        {"JOB A { x = 1\n}", "flow.dag:1: \"x\" is not expected here"},
        {"SUBMIT-DESCRIPTION d x", "flow.dag:1: the description is missing"},
        {"SUBDAG A a.dag", "flow.dag:1: EXTERNAL is missing"},
        {"FINAL F f\nFINAL G g", "flow.dag:2: a DAG has one FINAL node at most, and that is F"},
        {AB "PARENT A B", "flow.dag:3: CHILD is missing"},
        {AB "PARENT CHILD B", "flow.dag:3: a parent is missing"},
        {AB "PARENT A CHILD", "flow.dag:3: a child is missing"},
        {AB "PARENT ALL_NODES CHILD A", "flow.dag:3: this command cannot take ALL_NODES"},
        {AB "FINAL F f\nPARENT A CHILD F", "flow.dag:4: F is the FINAL node, which can have no parents or children"},
        {"SERVICE S s\nRETRY S 1", "flow.dag:2: S is a SERVICE node, which can have no RETRY"},
        {AB "RETRY A -1", "flow.dag:3: the count must be a whole number from 0 to"},
        {AB "RETRY A 1x", "flow.dag:3: the count must be a whole number"},
        {AB "ABORT-DAG-ON A 1 RETURN 256", "flow.dag:3: the code to return must be a whole number from 0 to 255"},
        {AB "VARS A x=\"1", "flow.dag:3: a quote is not closed"},
        {AB "VARS A x=", "flow.dag:3: x has no value"},
        {AB "VARS A x=1 APPEND y=2", "flow.dag:3: \"APPEND\" is not followed by ="},
        {AB "VARS A Queued=\"1\"", "flow.dag:3: the name Queued starts with \"queue\""},
        {AB "SCRIPT A x", "flow.dag:3: PRE, POST or HOLD is missing"},
        {AB "SCRIPT PRE A", "flow.dag:3: the program is missing"},
        {"ENV SET novalue", "flow.dag:1: \"novalue\" sets no variable"},
        {"SET_JOB_ATTR Foo", "flow.dag:1: this is not an assignment"},
        {"CONFIG a\nCONFIG ./a\nCONFIG b", "flow.dag:3: a DAG has one CONFIG file"},
        {"DOT d SOMETIMES", "flow.dag:1: \"SOMETIMES\" is not expected here"},
        {"REJECT", "flow.dag:1: REJECT marks this file"},
        {"INCLUDE absent", "flow.dag:1: cannot read absent: No such file"},
        {0}});
}

static void test_includes_and_splices(void)
{
    sample_write("nodes", "JOB I i\n");
    sample_write("vee",
                 "JOB L l\nJOB R r\nJOB T t\nPARENT L R CHILD T\nPIN_IN L 1\nPIN_IN R 2\nPIN_OUT T 2\nPIN_OUT L 1\n");
    sample_write("d/outer", "SPLICE in inner DIR e\nJOB O shared DIR /abs\nRETRY ALL_NODES 1\n");
    sample_write("d/e/inner", "INCLUDE more\n");
    sample_write("d/e/more", "JOB N n DIR f\n");
    sample_write("limited", "JOB X x\nJOB Y y\nCATEGORY X own\nCATEGORY Y +all\nMAXJOBS own 1\nMAXJOBS +all 1\n");
    sample_write("final", "FINAL F f\n");
    sample_write("back", "\nINCLUDE flow.dag\n");
    check_cases((const Case[]){
        {"RETRY ALL_NODES 1\nINCLUDE nodes\nJOB A a\nPARENT I CHILD A", "I(i retry=1) A(a retry=1) I>A"},
        {"SPLICE a vee\nSPLICE b vee\nRETRY ALL_NODES 1\nPARENT a CHILD b",
         "a+L(l) a+R(r) a+T(t) b+L(l) b+R(r) b+T(t) a+L,a+R>a+T b+L,b+R>b+T a+T>b+L,b+R"},
        {"SPLICE a vee\nSPLICE b vee\nCONNECT a b",
         "a+L(l) a+R(r) a+T(t) b+L(l) b+R(r) b+T(t) a+L,a+R>a+T b+L,b+R>b+T a+L>b+L a+T>b+R"},
        {"SPLICE out outer DIR d\nSUBMIT-DESCRIPTION shared {\nx\n}",
         "out+in+N(n dir=d/e/f) out+O(x\n dir=/abs retry=1)"},
        {"MAXJOBS +all 5\nMAXJOBS b+own 3\nSPLICE a limited\nSPLICE b limited",
         "a+X(x a+own:1) a+Y(y +all:5) b+X(x b+own:3) b+Y(y +all:5)"},
        {"SPLICE a vee\nSPLICE b nodes\nCONNECT a b", "flow.dag:3: the splice b has no PIN_IN 1"},
        {"SPLICE a nodes\nRETRY a 1", "flow.dag:2: a is a splice, and this command needs a node"},
        {"SPLICE a nodes\nJOB a a", "flow.dag:2: there is already a splice named a"},
        {"SPLICE a final\nSPLICE b final\nREJECT",
         "final:1: a splice cannot have a FINAL node; make it a SUBDAG\nflow.dag:3: "},
        {"SPLICE a back", "back:2: these files include or splice each other without end: flow.dag -> back -> flow.dag"},
        {0}});
}

static void test_whole_dag(void)
{
    sample_write("part", "DOT inner.dot\n");

    g_autoptr(Dag) dag = sample_dag("NODE_STATUS_FILE s 5 ALWAYS-UPDATE\nNODE_STATUS_FILE t\nJOBSTATE_LOG j\n"
                                    "DOT d UPDATE DONT-OVERWRITE INCLUDE h\nSPLICE p part\n");
    g_assert_cmpuint(dag->mistakes->len, ==, 0);
    g_assert_cmpstr(dag->status.file, ==, "s");
    g_assert_true(dag->status.seconds == 5 && dag->status.always_update);
    g_assert_cmpstr(dag->jobstate_log, ==, "j");
    g_assert_cmpstr(dag->dot.file, ==, "d");
    g_assert_cmpstr(dag->dot.header, ==, "h");
    g_assert_true(dag->dot.update && !dag->dot.overwrite);
    g_assert_cmpuint(dag->warnings->len, ==, 2);
    g_assert_cmpstr(dag->warnings->pdata[0], ==, "part:1: DOT has no effect in a splice");
}

static void check_files(const DagOptions *options, const char *settings, const char *expected)
{
    g_autoptr(Config) config = sample_config(settings);
    g_autoptr(Dag) dag = dag_examine(options, config);
    g_autofree char *found = sample_describe(dag);

    g_assert_cmpstr(found, ==, expected);
}

static void test_several_files_and_settings(void)
{
    g_autoptr(DagOptions) options = sample_options();

    sample_write("flow.dag", "JOB A a\nCATEGORY A c\nVARS A x=1\nVARS A PREPEND y=2\n");
    sample_write("d/other.dag", "SPLICE S part\nMAXJOBS c 2\n");
    sample_write("d/part", "JOB A a\n");
    g_ptr_array_add(options->dag_files, (char *)"d/other.dag");
    check_files(options, "", "d/other.dag:1: cannot read part: No such file or directory");
    options->use_dag_dir = true;
    check_files(options, "", "0.A(a c:2 x[1] y[2]) 1.S+1.A(a dir=d)");
    check_files(options, "DAGMAN_MUNGE_NODE_NAMES = false\nDAGMAN_DEFAULT_APPEND_VARS = true",
                "A(a c:2 y[2] >x[1]) S+A(a dir=d)");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    sample_add_test("/language/nodes", test_nodes);
    sample_add_test("/language/files-as-people-save-them", test_files_as_people_save_them);
    sample_add_test("/language/node-commands", test_node_commands);
    sample_add_test("/language/vars", test_vars);
    sample_add_test("/language/links", test_links);
    sample_add_test("/language/mistakes", test_mistakes);
    sample_add_test("/language/includes-and-splices", test_includes_and_splices);
    sample_add_test("/language/whole-dag", test_whole_dag);
    sample_add_test("/language/several-files-and-settings", test_several_files_and_settings);
    return g_test_run();
}
