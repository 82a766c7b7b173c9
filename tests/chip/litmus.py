"""Small programs, right and wrong, that every producer of events must judge alike.

A program gives the steps of each core. "0" and "1" are two blocks of a vector kernel;
"cube", "v0" and "v1" are the cores of one block of a mixed kernel. Each buffer holds 64
float32: a, b and c in UB, and x, y and z in global memory. x has negative numbers.

    load a x      copy in, on MTE2         set P Q [n]    set a flag from pipe P to Q
    abs b a       b = |a|, on V            wait P Q [n]   wait for it
    store y b     copy out, on MTE3        sync P Q       both at once
    add y b       the same, atomically     barrier P      P may be ALL
    get a         read a[0], on S          signal P n     to the other kind, after P
    put a         write a[0], on S         await n        wait for that
    product y     write y from L0C, on FIX meet           a barrier of all vector cores

`!` marks the step at which the finding is reported, and `^` the other access.
"""

from typing import NamedTuple


class Step(NamedTuple):
    words: list[str]
    mark: str


class Litmus(NamedTuple):
    cores: dict[str, list[Step]]
    breach: str | None = None
    remedy: tuple[str, str, str] | None = None


def program(cores, *finding):
    def steps(text):
        for part in text.split(";"):
            words = part.strip(" !^").split()
            mark = "".join(set(part) & set("!^"))
            names = ("set", "wait") if words[0] == "sync" else words[:1]
            yield from (Step([name, *words[1:]], mark) for name in names)

    cores = {"0": cores} if isinstance(cores, str) else cores
    return Litmus({name: list(steps(text)) for name, text in cores.items()}, *finding)


IN = "load a x; sync MTE2 V"
OUT = "sync V MTE3; store y b"
COPY = "load a x; sync MTE2 MTE3"
ABS = f"{IN}; abs b a; sync V MTE3"
READ_Y = "load a y; sync MTE2 MTE3; store z a"

RIGHT = {
    "flags": program(f"{IN}; abs b a; {OUT}"),
    "barriers": program("load a x; barrier ALL; abs b a; barrier ALL; store y b"),
    "a chain of flags": program(f"{IN}; sync V MTE3; store y a"),
    "one flag covers two loads": program(f"load c x; {IN}; abs b c; {OUT}"),
    "a wait issued before its set": program(
        f"load a x; wait MTE2 V; set MTE2 V; abs b a; {OUT}"
    ),
    "a flag used twice": program(f"{IN}; load c x; sync MTE2 V; abs b c; {OUT}"),
    "a barrier within a pipe": program(f"{IN}; abs c a; barrier V; abs b c; {OUT}"),
    "a round trip as a barrier": program(
        f"{IN}; abs c a; sync V MTE2; sync MTE2 V; abs b c; {OUT}"
    ),
    "independent work in one pipe": program(f"{IN}; abs c a; abs b a; {OUT}"),
    "in place": program(f"{IN}; abs a a; sync V MTE3; store y a"),
    "scalars in order": program("load a x; sync MTE2 S; get a; put a; get a"),
    "what S waited for holds for all": program(
        f"load a x; sync MTE2 S; abs b a; {OUT}"
    ),
    "scalar to vector": program(
        f"load a x; sync MTE2 S; put a; sync S V; abs b a; {OUT}"
    ),
    "blocks read the same": program(
        {"0": f"{COPY}; store y a", "1": f"{COPY}; store z a"}
    ),
    "blocks add atomically": program({"0": f"{COPY}; add y a", "1": f"{ABS}; add y b"}),
    "blocks meet": program({"0": f"{COPY}; store y a; meet", "1": f"meet; {READ_Y}"}),
    "cube to vector": program(
        {"cube": "product y; signal FIX 3", "v0": f"await 3; {READ_Y}", "v1": "await 3"}
    ),
    "vector to cube": program(
        {
            "cube": "await 1; product y",
            "v0": "signal MTE3 1",
            "v1": f"{COPY}; store y a; signal MTE3 1",
        }
    ),
}

HARMLESS = {
    "blocks write equal bytes": program(
        {"0": f"{COPY}; ^store y a", "1": f"{COPY}; !store y a"}, "EQUAL_BYTES"
    ),
    "both vector cores write equal bytes": program(
        {
            "cube": "barrier ALL",
            "v0": f"{COPY}; ^store y a",
            "v1": f"{COPY}; !store y a",
        },
        "EQUAL_BYTES",
    ),
    "a flag is left set": program(f"{IN}; abs b a; !set V MTE2; {OUT}", "LEFT_SET"),
}

WRONG = {
    "read after write": program(
        f"^load a x; !abs b a; {OUT}", "PIPES", ("flag", "MTE2", "V")
    ),
    "write after read": program(
        f"{IN}; ^abs b a; !load a z; {OUT}", "PIPES", ("flag", "V", "MTE2")
    ),
    "a flag set too early": program(
        f"set MTE2 V; ^load a x; wait MTE2 V; !abs b a; {OUT}",
        "PIPES",
        ("flag", "MTE2", "V"),
    ),
    "a flag the wrong way": program(
        f"^load a x; sync V MTE2; !abs b a; {OUT}", "PIPES", ("flag", "MTE2", "V")
    ),
    "through global memory": program(
        f"{COPY}; ^store y a; !load b y", "PIPES", ("flag", "MTE3", "MTE2")
    ),
    "scalar write, vector read": program(
        f"load a x; sync MTE2 S; ^put a; !abs b a; {OUT}", "PIPES", ("flag", "S", "V")
    ),
    "scalar read, copy in": program(
        "load a x; sync MTE2 S; ^get a; !load a z", "PIPES", ("flag", "S", "MTE2")
    ),
    "vector write, scalar read": program(
        f"{IN}; ^abs b a; !get b", "PIPES", ("flag", "V", "S")
    ),
    "no barrier between vector instructions": program(
        f"{IN}; ^abs c a; !abs b c; {OUT}", "PIPES", ("barrier", "V", "V")
    ),
    "a flag is no barrier": program(
        f"{IN}; ^abs c a; sync V MTE2; !abs b c; {OUT}", "PIPES", ("barrier", "V", "V")
    ),
    "no barrier between loads": program(
        "^load a x; !load a z", "PIPES", ("barrier", "MTE2", "MTE2")
    ),
    "a flag set twice": program("^set V S; !set V S; wait V S; wait V S", "SET_TWICE"),
    "a wait for another event": program("set V MTE2 0; !wait V MTE2 1", "NEVER_SET"),
    "a set behind its wait": program("!wait V S; set V S", "NEVER_SET"),
    "blocks write different bytes": program(
        {"0": f"{COPY}; ^store y a", "1": f"{ABS}; !store y b"},
        "CORES",
        ("partition", "MTE3", "MTE3"),
    ),
    "a block reads what another writes": program(
        {"0": f"{COPY}; ^store y a", "1": "!load a y"},
        "CORES",
        ("partition", "MTE3", "MTE2"),
    ),
    "a block writes what another reads": program(
        {"0": "^load a y", "1": f"{COPY}; !store y a"},
        "CORES",
        ("partition", "MTE2", "MTE3"),
    ),
    "a block reads a sum under way": program(
        {"0": f"{COPY}; ^add y a", "1": "!load a y"},
        "CORES",
        ("partition", "MTE3", "MTE2"),
    ),
    "blocks meet too early": program(
        {"0": f"meet; {COPY}; ^store y a; meet", "1": "meet; !load a y; meet"},
        "CORES",
    ),
    "a block does not come": program({"0": "!meet", "1": "barrier ALL"}, "NEVER_SET"),
    "no flag from cube to vector": program(
        {"cube": "^product y", "v0": "!load a y", "v1": "barrier ALL"},
        "CORES",
        ("signal", "FIX", "MTE2"),
    ),
    "a signal after the wrong pipe": program(
        {
            "cube": "^product y; signal MTE2 3",
            "v0": "await 3; !load a y",
            "v1": "await 3",
        },
        "CORES",
        ("signal", "FIX", "MTE2"),
    ),
    "only one vector core signals": program(
        {"cube": "!await 1", "v0": "signal MTE3 1", "v1": "barrier ALL"}, "NEVER_SET"
    ),
}
