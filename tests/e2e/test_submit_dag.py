"""condor_submit_dag and condor_dag_checker, and what a DAG's files and flags come to when it runs."""

import json
import os

import pytest

from pool import BUILD


@pytest.fixture
def flow(shell):
    shell.write("flow.dag", "JOB A a.sub\nJOB B a.sub\nPARENT A CHILD B\n")
    return shell


def prepare(shell, *words):
    return shell.run("condor_submit_dag", "-no_submit", *words)


def job(shell, path="flow.dag.condor.sub"):
    """The attributes of the DAG's own job, as text."""
    lines = shell.lines("condor_submit", "-dry-run", "-", path)
    return dict(line.split("=", 1) for line in lines if "=" in line)


def files(shell):
    return sorted(path.name.removeprefix("flow.dag") for path in shell.work.glob("flow.dag.*"))


@pytest.mark.parametrize("command", [["condor_submit_dag"], ["kuntur", "submit_dag"]])
def test_the_job_runs_our_dagman_on_this_pool(flow, command):
    flow.env["KUNTUR_HOME"] = "../work"
    report = flow.run(*command, "-no_submit", "-MaxJobs", "3", "-batch-name", 'a "$(b)"', "flow.dag").stdout
    assert "File for submitting this DAG to HTCondor           : flow.dag.condor.sub\n" in report
    ad = job(flow)
    assert (ad["JobUniverse"], ad["Cmd"]) == ("7", f'"{BUILD}/condor/condor_dagman"')
    assert ad["Arguments"].startswith('"-f -l . -Lockfile flow.dag.lock -Dag flow.dag -MaxJobs 3 ')
    assert ad["JobBatchName"] == r'"a \"$(b)\""'
    variables = ad["Environment"].strip('"').split()
    assert {f"KUNTUR_HOME={flow.work}", f"KUNTUR_CONFIG={flow.env['KUNTUR_CONFIG']}"} <= set(variables)


def test_the_dag_file_and_the_flags_shape_the_job(shell):
    shell.env |= {"ONE": "1", "TWO": "2", "THREE": "3"}
    shell.write("more", "ENV GET ONE\nENV SET A=x y;B='\nSET_JOB_ATTR Colour = \"red\"\nCONFIG own.config\n")
    shell.write("own.config", "DAGMAN_INSERT_SUB_FILE = lines\nDAGMAN_ALLOW_ANY_NODE_NAME_CHARACTERS = true")
    shell.write("lines", "My.Size = 1\nMy.Shape = 1")
    shell.write("my flow.dag", "INCLUDE more\nJOB a+b a.sub\n")
    assert prepare(shell, "-include_env", "TWO", "-insert_env", "|C=;", "-a", "+Size=2", "my flow.dag").stderr == ""
    ad = job(shell, "my flow.dag.condor.sub")
    assert (ad["Colour"], ad["Size"], ad["Shape"]) == ('"red"', "2", "1")
    for variable in "ONE=1", "TWO=2", "A=x' 'y", "B=''''", "C=;", f"_CONDOR_DAGMAN_CONFIG_FILE={shell.work}/own.config":
        assert variable in ad["Environment"]
    assert "THREE" not in ad["Environment"]
    prepare(shell, "-f", "-import_env", "my flow.dag")
    del shell.env["THREE"]
    assert "THREE=3" in job(shell, "my flow.dag.condor.sub")["Environment"]


def test_an_earlier_run_is_refused_updated_rescued_or_cleared(flow):
    prepare(flow, "-maxidle", "7", "-maxpre", "2", "flow.dag")
    assert "already exists" in flow.refusal("condor_submit_dag", "-no_submit", "flow.dag")
    prepare(flow, "-update_submit", "-maxpre", "1", "flow.dag")
    assert " -MaxIdle 7 -MaxPre 1 " in job(flow)["Arguments"]
    for suffix in "rescue001", "rescue002", "lib.out", "dagman.out", "halt":
        flow.write(f"flow.dag.{suffix}", "")
    assert prepare(flow, "flow.dag").stdout.startswith("Running rescue DAG 2\n")
    assert prepare(flow, "-dorescuefrom", "1", "flow.dag").stdout.startswith("Running rescue DAG 1\n")
    assert "already exists" in flow.refusal("condor_submit_dag", "-no_submit", "-autorescue", "0", "flow.dag")
    assert "rescue" not in prepare(flow, "-force", "flow.dag").stdout
    assert files(flow) == [".condor.sub", ".dagman.out", ".rescue001.old", ".rescue002.old"]


@pytest.mark.parametrize("words, complaint", [
    ([], "no DAG file"),
    (["absent.dag"], "cannot read absent.dag"),
    (["."], "not a plain file"),
    (["-maxjobs", "-1", "flow.dag"], "at least 0"),
    (["-dorescuefrom", "3", "flow.dag"], "cannot start from flow.dag.rescue003"),
    (["-load_save", "a", "-rescuefile", "b", "flow.dag"], "give one of them"),
    (["-config", "absent", "flow.dag"], "cannot read absent"),
    (["-config", "flow.dag", "flow.dag"], "flow.dag:1: "),
    (["-append", "queue 2", "flow.dag"], "would run the DAG twice"),
    (["-insert_env", "novalue", "flow.dag"], "sets no variable"),
    (["-valgrind", "flow.dag"], "-valgrind is not supported"),
])
def test_a_refusal_changes_no_file(flow, words, complaint):
    flow.write("flow.dag.rescue001", "")
    assert complaint in flow.refusal("condor_submit_dag", "-force", *words)
    assert files(flow) == [".rescue001"]


def test_only_the_condor_name_queues_a_dag_with_a_mistake(shell):
    shell.start_server()
    shell.write("flow.dag", "JOB A a.sub\nRETYR A 1\n")
    mistake = 'flow.dag:2: "RETYR" is not a DAG command; did you mean RETRY?'
    assert mistake in shell.refusal("kuntur", "submit_dag", "flow.dag")
    assert files(shell) == []
    done = shell.run("condor_submit_dag", "-terse", "flow.dag")
    assert mistake in done.stderr
    assert done.stdout == "1.0 - 1.0\n"
    assert shell.finished(1, "ExitCode") == ["1"]


def test_a_failed_submission_can_be_repeated(flow):
    flow.refusal("condor_submit_dag", "flow.dag")
    flow.start_server()
    assert "1 job(s) submitted to cluster 1.\n" in flow.run("condor_submit_dag", "flow.dag").stdout
    flow.run("condor_rm", "1", check=False)
    flow.finished(1)


def test_do_recurse_prepares_each_subdag_once(shell):
    os.mkdir(shell.work / "d")
    shell.write("flow.dag", "SUBDAG EXTERNAL I inner.dag DIR d\nSUBDAG EXTERNAL N absent.dag NOOP\n")
    shell.write("d/inner.dag", "SUBDAG EXTERNAL again inner.dag\n")
    prepare(shell, "-do_recurse", "-maxjobs", "2", "-priority", "4", "flow.dag")
    (arguments,) = [line for line in shell.read("d/inner.dag.condor.sub") if line.startswith("arguments")]
    assert "-Priority 4" in arguments and "-MaxJobs" not in arguments


def test_checker_lists_mistakes_and_sizes(flow):
    assert flow.lines("condor_dag_checker", "flow.dag") == []
    flow.write("wide.dag", "SPLICE S flow.dag\n" + "".join(f"JOB {name} a.sub\n" for name in "ABC")
               + "PARENT S A CHILD B C\nFINAL F a.sub\n")
    assert flow.lines("condor_dag_checker", "-stat", "wide.dag") == [
        "=== wide.dag statistics ===", 'FinalNode = "F"', "GraphHeight = 3", "GraphWidth = 2", "NumArcs = 5",
        "NumJoinNodes = 1", "NumNodes = 5", "NumSplices = 1", "TotalNodes = 7", "WidthByDepth = { 2,1,2 }", ""]
    flow.write("bad.dag", "JOB A a.sub\nRETRY B 1\nPARENT A CHILD A\n")
    done = flow.run("condor_dag_checker", "-json", "flow.dag", "bad.dag", check=False)
    good, bad = json.loads(done.stdout)
    assert (done.returncode, "Errors" in good) == (1, False)
    assert [(error["SourceLine"], error.get("DagCommand")) for error in bad["Errors"]] == [(2, "RETRY"), (3, None)]


def test_checker_looks_at_other_files_when_asked(shell):
    shell.write("flow.dag", 'JOB good a.sub\nVARS good size="1"\nJOB bad a.sub\nVARS bad size="1 +"\n'
                "JOB late late.sub\nJOB scripted a.sub NOOP\nSCRIPT PRE scripted absent.sh\n"
                "SUBDAG EXTERNAL inner inner.dag\n")
    shell.write("a.sub", "executable = /bin/true\nMy.Size = $(size) * $(DAGManJobId)\nqueue\n")
    shell.write("inner.dag", "SUBDAG EXTERNAL again inner.dag\nJOB\n")

    def faulted(*flags):
        lines = shell.run("condor_dag_checker", *flags, "flow.dag", check=False).stdout.splitlines()
        return [line.split()[3].rstrip(":") for line in lines if line.startswith("\t* ")]

    assert faulted() == []
    assert faulted("-CheckJDL") == ["bad"]
    assert faulted("-CheckExternalFiles", "-Strict") == ["bad", "late", "scripted", "inner"]


def write_noting_node(pool, folder="."):
    """a.sub, whose job adds its node, its folder and $(note) to `trace`."""
    (pool.work / folder).mkdir(exist_ok=True)
    script = pool.write("note.sh", f'#!/bin/sh\necho $1 "${{PWD##*/}}" $2 >> {pool.work}/trace\n', 0o755)
    pool.write(f"{folder}/a.sub", f"universe = local\nexecutable = {script}\narguments = $(JOB) $(note)\nqueue\n")


def run_dag(pool, *words):
    cluster = pool.run("kuntur", "submit_dag", "-terse", *words).stdout.split(".")[0]
    assert pool.finished(cluster, "ExitCode") == ["0"]
    trace = pool.read("trace")
    (pool.work / "trace").unlink()
    return trace


def test_a_wrapper_can_stand_in_for_dagman(flow):
    flow.start_server()
    write_noting_node(flow)
    flow.write("wrapper", '#!/bin/sh\necho wrapped >> trace\nexec condor_dagman "$@"\n', 0o755)
    prepare(flow, "-append", "executable=wrapper", "-MaxPre", "1", "-append", '+Planner="ours"', "flow.dag")
    flow.run("condor_submit", "-terse", "flow.dag.condor.sub")
    assert flow.finished(1, "ExitCode", "Planner") == ["0 ours"]
    assert flow.read("trace") == ["wrapped", "A work", "B work"]


def test_dagman_takes_every_flag_that_is_passed_on(shell):
    shell.start_server()
    shell.env |= {"PATH": f"{BUILD}/bin:/usr/bin:/bin", "KUNTUR_HOME": "../home", "ODD": "$(a) 'b' \"c\""}
    write_noting_node(shell, "d")
    (shell.work / "out").mkdir()
    shell.write("flow.dag", "SUBDAG EXTERNAL S inner.dag DIR d\n")
    shell.write("d/inner.dag", "JOB A a.sub\nSCRIPT POST A odd.sh\n")
    shell.write("d/odd.sh", '#!/bin/sh\necho "$ODD $K" >> ../trace\n', 0o755)
    flags = ("-f -debug 4 -maxidle 1 -maxjobs 1 -maxpre 1 -maxpost 1 -maxhold 1 -priority -2 -notification never"
             f" -outfile_dir {shell.work}/out -autorescue 0 -submitmethod 0 -include_env X -insert_env K=v -import_env"
             " -alwaysrunpost -suppress_notification -usedagdir -allowversionmismatch -do_recurse -update_submit"
             " -verbose -lockfile own.lock")
    shell.run("kuntur", "submit_dag", *flags.split(), "flow.dag")
    shell.env["PATH"] += f":{BUILD}/condor"
    assert shell.finished(1, "ExitCode") == ["0"]
    assert shell.read("trace") == ["A d", "$(a) 'b' \"c\" v"]
    assert sorted(os.listdir(shell.work / "out")) == ["flow.dag.dagman.out", "inner.dag.dagman.out"]


def test_a_run_can_start_from_a_save_point_in_a_splice(shell):
    shell.start_server()
    write_noting_node(shell, "d")
    shell.write("d/part.dag", 'JOB A a.sub\nJOB B a.sub\nPARENT A CHILD B\nVARS B note="x"\nSAVE_POINT_FILE B half\n')
    shell.write("flow.dag", "\ufeffparent S child Z\r\nsplice S part.dag dir d\r\njob Z a.sub dir d\r\ndot flow.dot")
    assert run_dag(shell, "flow.dag") == ["S+A d", "S+B d x", "Z d"]
    assert '    "S+B" -> "Z";' in shell.read("flow.dot")
    assert run_dag(shell, "-load_save", "half", "flow.dag") == ["S+B d x", "Z d"]
