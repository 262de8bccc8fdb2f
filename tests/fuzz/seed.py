"""seed.py TARGET FOLDER: writes a fuzz target's first corpus into the folder, and its dictionary beside that.

Inputs are drawn from the grammar below, in which <name> stands for one of that rule's choices. The names of functions,
settings and commands come from the tables in the source, so new ones are tried without a change here."""

import random
import re
import struct
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"


def table(pattern):
    text = "".join(path.read_text() for path in sorted(SOURCE.glob(pattern)))
    return re.findall(r'^    \{"([\w*]+)",', text, re.MULTILINE)


# The first choice of each rule leads to an end.
GRAMMAR = {
    "name": ["a", "b", "c", "A", "B", "C"],
    "number": ["1", "0", "2", "-1", "7", "2147483647", "9223372036854775807", "-9223372036854775808", "0.5", "1e308"],
    "text": ["a", "", "a, b", "1,2.5", "(a+)|b*", r"\\1", "x@y", "A=1 'B=2 3'", "%c %Y", "2024-02-29T12:00:00+01:00",
             "1+02:03:04.5", "8.10.1", "é"],
    "operator": "+ - * / % == != =?= =!= is isnt < <= > >= && || & | ^ << >> >>> ?:".split(),
    "function": table("classad/functions_*.c"),
    "atom": ["<number>", '"<text>"', '"<text>"', "<name>", "true", "undefined", "error", "MY.<name>", "TARGET.<name>",
             "'<text>'", 'absTime("<text>")', "relTime(<number>)", "{<number>, <number>}"],
    "expr": ["<atom>", "<atom>", "<atom> <operator> <expr>", "<function>(<expr>)", "<function>(<atom>, <expr>)",
             "<function>(<atom>, <atom>, <atom>)", "(<expr>)", "!<expr>", "{<expr>, <expr>}", "<atom>[<expr>]",
             "[a = <expr>; b = <expr>].<name>", "<atom> ? <expr> : <expr>"],
    "classad": ["<expr>", "[a = <expr>; b = <expr>; c = <expr>]", "a = <expr>\nb = <expr>\n# c\nc = <expr>\n"],

    "macro": ["$(<name>)", "$(<name>:<value>)", "$INT(<name>,%03d)", "$REAL(<number>,%.2f)", "$STRING(<name>)",
              "$EVAL(<expr>)", "$ENV(<name>:x)", "$SUBSTR(<name>,<number>,<number>)", "$CHOICE(<number>,x,y)",
              "$RANDOM_CHOICE(<name>)", "$RANDOM_INTEGER(<number>,<number>,<number>)", "$Fpnxq(<name>)",
              "$BASENAME(<name>,.x)", "$DIRNAME(<name>)", "$$(<name>:x)", "$$([<expr>])", "$(Process)", "$(MY.<name>)"],
    "value": ["<number>", "<text>", "<name>", "true", "<expr>", "<macro>", "<macro> <value>", "2 GB", '"<text>"'],
    "condition": ["true", "defined <name>", "! <macro>", "version >= 8.2", "defined use POLICY"],
    "common": ["<name> = <value>", "<name> = <value> \\\n <value>", "<name> @=end\n<value>\n@end", "warning : <value>",
               "if <condition>\n<common>\nelif <condition>\n<common>\nelse\n<common>\nendif", "include : b",
               "include ifexist command into c : b", "include : b |"],
    "setting": [name.replace("*", "a") for name in table("config/settings.c")],
    "config_line": ["<setting> = <value>", "<common>", "<common>", "SCHEDD.<setting> = <value>", "[section]",
                    "use POLICY : Limit_Job_Runtimes(<number>)", "use ROLE : Personal", "use FEATURE : GPUs"],
    "config": ["<config_line>\n<config_line>\n<config_line>\n\f<name> = <value>\n\f"],

    "command": table("submit/commands.c"),
    "submit_line": ["<command> = <value>", "<command> = <number>", "<common>", "+<name> = <expr>", "request_xy = 1"],
    "queue": ["", "2", "a in (x, y)", "2 a,b from b", "a from [<number>:<number>:2] (\n1 2\n3\n)", "matching files *",
              "a from b |"],
    "rule": ["SET <name> <expr>", "DEFAULT <name> <macro>", "EVALSET <name> <expr>", "EVALMACRO <name> <expr>",
             r"COPY /^(Req.*)/ Old\1", "RENAME <name> <name>", "DELETE /<text>/", "REQUIREMENTS <expr>", "<common>",
             "TRANSFORM <queue>"],
    "items": ["A = 1", "x y\nz", "{[a = <expr>]}", '[{"a": [1.5, null], "b": "/Expr(a)/"}]'],
    "submit": ["<submit_line>\n<submit_line>\nqueue <queue>\n\f<items>\n\f<rule>\n<rule>\n",
               "<submit_line>\nqueue\n<submit_line>\nqueue <queue>\n"],

    "record": ["00<digit> (<number>.000.000) 2024-01-01 00:00:00 Job executing on host: <text>\n\t<text>\n...",
               '<c>\n<a n="EventTypeNumber"><i><digit></i></a>\n<a n="Cluster"><i><number></i></a>\n</c>',
               '{\n"EventTypeNumber": <digit>,\n"Cluster": <number>,\n"Proc": 0,\n"ExecuteHost": "<text>"\n}'],
    "digit": list("01459"),
    "eventlog": ["<record>\n<record>\n", "\ufeff<record>\r\n<text>\n<record>"],

    "node": ["A", "B", "ALL_NODES", "S"],
    "dag_line": ["PARENT A CHILD <node>", "WEAK PARENT <node> CHILD B", "JOB C b DIR d NOOP DONE", "FINAL F b",
                 "SERVICE V b", "PROVISIONER P b", "SUBDAG EXTERNAL D b", "SPLICE S b\nPARENT S CHILD A", "INCLUDE b",
                 "JOB I {\nexecutable = a\n}", "SUBMIT-DESCRIPTION b @=end\nqueue\n@end",
                 'VARS <node> APPEND x="<text>" +y="\\""', "SCRIPT DEFER 1 2 DEBUG f ALL POST <node> a $RETURN",
                 "PRE_SKIP <node> 1", "ABORT-DAG-ON <node> <number> RETURN 1", "PRIORITY <node> <number>",
                 "CATEGORY <node> +k\nMAXJOBS +k <number>", "CONFIG c", "SET_JOB_ATTR a = 1", "ENV GET a", "DONE A",
                 "ENV SET a=1;b=2", "DOT f UPDATE INCLUDE c", "NODE_STATUS_FILE f 5 ALWAYS-UPDATE", "JOBSTATE_LOG f",
                 "SAVE_POINT_FILE <node>", "TOLERANCE <node> 5% WAIT", "PIN_IN A 1\nPIN_OUT B 1",
                 "RETRY <node> 2 UNLESS-EXIT 1", "SPLICE S b\nSPLICE T b\nCONNECT S T"],
    "dag": ["JOB A b\nJOB B b\n<dag_line>\n<dag_line>\n\fJOB X c\nPIN_IN X 1\nPIN_OUT X 1\n\fDONE <node>\nRETRY A 1\n"],

    "digits": ["0123456789abcdef" * 4],
    "token": [f"kuntur://{server}/<digits>/<digits>\n" for server in ("a@host.example:<digit>1", "[::1]:9618")],
}
RULE = re.compile("<(" + "|".join(GRAMMAR) + ")>")


def draw(rule, depth=0):
    choice = random.choice(GRAMMAR[rule]) if depth < 6 else GRAMMAR[rule][0]
    return RULE.sub(lambda match: draw(match[1], depth + 1), choice)


def packed_text(tag, text, kind=b""):
    data = text.encode()[:255]
    return bytes([tag, len(data)]) + kind + data


def packed_ad():
    values = [b"\xc0", b"\xc3", b"\x07", b"\xcb" + struct.pack(">d", 0.5), packed_text(0xd9, draw("text")),
              packed_text(0xc7, draw("expr"), b"\0")]
    return b"\x82" + b"".join(packed_text(0xd9, draw("name")) + value for value in random.sample(values, 2))


def frame():
    body = bytes([random.randrange(1, 45)]) + packed_ad() + packed_ad()
    return random.choice([body, struct.pack(">IB", len(body) + 1, 1) + body])


def words(rule, seen):
    if rule in seen:
        return set()
    seen.add(rule)
    pieces = [piece for choice in GRAMMAR[rule] for piece in RULE.split(choice)[::2]]
    inner = [words(name, seen) for choice in GRAMMAR[rule] for name in RULE.findall(choice)]
    return {word for piece in pieces for word in piece.split() if len(word) < 60}.union(*inner)


def main(target, folder):
    random.seed(1)
    folder.mkdir(parents=True, exist_ok=True)
    for serial in range(1000):
        (folder / f"seed{serial}").write_bytes(frame() if target == "frame" else draw(target).encode())
    entries = sorted(words("expr" if target == "frame" else target, set()))
    folder.with_suffix(".dict").write_text(
        "".join('"' + "".join(f"\\x{byte:02x}" for byte in entry.encode()) + '"\n' for entry in entries))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
