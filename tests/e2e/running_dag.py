"""A DAG in a test pool, whose nodes and scripts leave their marks in the file `marks`."""

import re

from pool import wait_for

# A node marks its name and attempt, then runs its `code` variable, in which `gate` waits for Pool.open_gate().
STEP = """#!/bin/sh
echo "$1.$2" >> "{work}/marks"
gate() {{ while [ -e "{work}/gate" ]; do sleep 0.05; done; }}
shift 2
eval "$*"
"""
# A script marks all its arguments but the first, which is its exit code.
MARK = '#!/bin/sh\ncode=$1; shift; echo "$*" >> "{work}/marks"; echo said; echo complained >&2; exit $code\n'


def nodes(names):
    return "".join(f"JOB {name} step.sub\n" for name in names.split())


class RunningDag:
    def __init__(self, pool, text, *flags, name="flow.dag"):
        self.pool = pool
        self.name = name
        if not (pool.work / "step").exists():
            pool.write("step", STEP.format(work=pool.work), 0o755)
            pool.write("mark", MARK.format(work=pool.work), 0o755)
            pool.write("step.sub", "executable = step\narguments = $(JOB) $(RETRY) $(code)\n"
                                   "should_transfer_files = no\nqueue $(count:1)\n")
        pool.write(name, text + "\n")
        self.id = int(pool.run("condor_submit_dag", "-terse", *flags, name).stdout.split(".")[0])

    def marks(self):
        return self.pool.read("marks")

    def await_marks(self, *wanted):
        wait_for(lambda: set(wanted) <= set(self.marks()), f"the marks {wanted}")

    def exit_code(self):
        return int(self.pool.finished(self.id, "ExitCode")[0])

    def file(self, suffix):
        return self.pool.read(f"{self.name}.{suffix}")

    def debug_lines(self):
        """DAG.dagman.out, without the time that must start each line."""
        return [re.fullmatch(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d (.*)", line)[1] for line in self.file("dagman.out")]

    def pids(self):
        return [int(pid) for pid in re.findall(r"\*\* PID = (\d+)\n", "\n".join(self.file("dagman.out")))]

    def nodes_in(self, command, *attributes):
        return sorted(self.pool.lines(command, "-constraint", f"DAGManJobId == {self.id}", "-af", "DAGNodeName",
                                      *attributes))

    def await_attribute(self, name, value):
        wait_for(lambda: self.pool.queued(self.id, name) == [str(value)], f"{name} to be {value}")

    def rescued(self):
        return sorted(line.split()[1] for line in self.file("rescue001") if line.startswith("DONE"))
