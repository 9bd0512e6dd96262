"""Whatever a file holds, reading it and counting end in a result or an `InputError`."""

import bz2
import gzip
import io
import lzma
import random
import re
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from typer.testing import CliRunner

import countwalk as cw
from countwalk.cli.commands import app
from countwalk.formats import FORMATS
from countwalk.formats.graphs import dot

CASES = 150  # for each kind, by mutation and by grammar


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name + ".npy"), data)
    return stream.getvalue()


NPY = saved(np.save, np.array([[0, 0.5, 0.5], [0, 0, 1], [0, 0, 1]]))
MATRICES = [
    ("m.csv", "Title\n,a,b,c\na,0,0.5,0.5\nb,0,0,1\nc,0,0,1\n"),
    ("m.csv", "0;0,25;0,75\n0;0;1\n0;0;1\n"),
    ("m.txt", "0 1 0\n0 0 1\n1 0 0\n"),
    ("m.mtx", "%%MatrixMarket matrix coordinate real general\n% c\n3 3 4\n1 2 0.5\n1 3 5e-1\n2 3 1\n3 1 1\n"),
    ("m.mtx", "%%MatrixMarket matrix array integer symmetric\n2 2\n0\n1\n0\n"),
    ("m.npy", NPY),
]
GRAPHS = [
    *MATRICES,
    ("g.txt", "# Nodes: 5 Edges: 3\n1 2 0.5\n2 3 1\n3 4 2\n"),
    ("g.txt", "a -> b\nb -> c\n"),
    ("g.txt", "a b\nb c\nd d\n"),
    ("g.csv", 'Title\nsource;target;weight\n"a b";#c;1,5\n#c;d;2\ne;;\n'),
    ("g.col", "c x\np edge 4 3\ne 1 2\na 2 3\ne 3 4\n"),
    ("g.graph", "3 2 11\n1 2 5\n1 1 5 3 6\n1 2 6\n"),
    ("g.g6", ">>graph6<<Ch\n"),
    ("g.s6", ":Fa@x^\n"),
    ("g.gml", 'graph [ directed 1 node [ id 1 label "a&amp;" g [ x 1 ] ]\nnode [ id 2 ] edge [ source 1 target 2 ] ]'),
    ("g.dot", 'digraph G {\n a -> b [weight=2];\n "c" -> {d e:n} // x\n subgraph s { f; <g> }\n x = "y" + "z"\n}\n'),
    (
        "g.graphml",
        '<?xml version="1.0" encoding="UTF-8"?><graphml><key id="weight"/><graph edgedefault="directed"><node id="a"/>'
        '<edge source="a" target="b"><data key="weight">2</data></edge><node id="b"/></graph></graphml>',
    ),
]
WEIGHTS = [("w.txt", "0.5\n2\n3/10\n"), ("w.csv", "site;value\na;0,5\nb;2\nc;1e-3\n")]
VALID = {
    "independent-sets": GRAPHS,
    "perfect-matchings": GRAPHS,
    "linear-extensions": GRAPHS,
    "fugacity": WEIGHTS,
    "permanent": MATRICES,
    "chain": [*MATRICES, ("c.tra", "2 3\n0 0 1/2\n0 1 50%\n1 0 1 go\n"), ("c.tra", "dtmc\na b 1\nb a 1\n")],
    "knapsack": [
        ("k.txt", "3 10\n1 4\n2 5.5\n3 6\n1 0 1\n"),
        ("k.in", "2\n0 1 4\n1 2 5\n8\n"),
        ("k.txt", "2 2 0\n1 2\n3 4\n5 6\n7 8\n"),
        ("k.txt", "2 3\n1 2 3\n7 8\n1 2 3\n4 5 6\n9\n"),
        ("k.csv", "k\nn 2\nc 9\nz 1\ntime 0\n1,2,3,0\n2,3,4,1\n-----\n"),
        ("k.csv", "name;weight 1;weight 2;capacity 1;capacity 2\na;1,5;2;3;4\nb;2;1/3;;\n"),
        ("k.csv", "capacity,7\na,3\nb,5\n"),
    ],
    "cnf": [
        ("f.cnf", "c t pwmc\np cnf 3 2\nc p show 1 2 0\nc p weight 1 0.3 0\nc p weight -1 2 0\n1 -2 0\n2 3 0\n%\n0\n"),
        ("f.cnf", "p cnf 2 1\nc ind 1 2 0\nw 1 0.5\nw 2 -1\n1 2 0\n"),
    ],
    "dnf": [("f.dnf", "p dnf 3 2\nw 1 1/3\n1 -2 0\n2 3 0\n")],
    "polytope": [
        ("p.ine", "H-representation\nlinearity 1 1\nnonnegative\nbegin\n2 4 rational\n1 -1 -1 -1\n1/2 -1 0 0\nend\n"),
        ("p.ext", "V-representation\nbegin\n3 3 real\n1 0 0\n2 3 0\n1 0 2.5\nend\n"),
        ("p.csv", "name,x,y,sense,rhs\na,0.5,1,<=,2\nb,1,0,>=,0\nc,0,1,>=,0\n"),
        ("p.mps", "NAME t\nROWS\n N c\n L r\nCOLUMNS\n x r 1\n y r 2\nRHS\n rhs r 4\nBOUNDS\n UP b x 3\nENDATA\n"),
        ("p.lp", "Minimize\n obj: x\nSubject To\n c1: x + 2 y <= 4\nBounds\n x <= 3\nEnd\n"),
        ("p.npz", {"A": saved(np.save, np.eye(2)), "b": saved(np.save, [1, 2]), "lb": saved(np.save, 0)}),
        ("p.npz", {"vertices": NPY, "names": saved(np.save, ["x", "y", "z"])}),
    ],
}
NAMED_FORMATS = {
    **dict.fromkeys(("independent-sets", "perfect-matchings", "linear-extensions"), FORMATS),
    "permanent": ("csv", "mtx", "npy"),
    "chain": ("csv", "mtx", "npy", "tra"),
    "knapsack": ("csv", "pisinger", "jooken", "orlib", "sac94"),
    "polytope": ("ine", "ext", "npz", "inequalities", "vertices"),
}

NUMBERS = [
    *("0", "1", "2", "3", "0", "1", "-1", "-0", "00", "0.5", "0,5", "1,250", "1.250", "1/3", "1/0", ".", "-", ""),
    *("1e5", "1e308", "1e-320", "1e999", "1e-999", "1e999999999", "nan", "inf", "1_0", "²", "٣", "TRUE", "5%"),
    *("1000000000000", "9223372036854775808", "999999999999999999", "9" * 5000),
]
NAMES = [
    *("a", "b", "c", "A", "é", "#a", "%b", "//c", "#N/A", "", '"a b"'),
    *("total", "weight", "capacity", "source", "target", "rhs", "<=", "name", "type"),
]
PIECES = [*NUMBERS, *NAMES, *" \t\n\r,;|\"'#%{}[]()<>=-:~&\\\0\x0c\x85\ufeff\u2028", "\n\n", "/*", "--", "->", "end"]
# A choice is a list. Its words in capitals name other rules, and are replaced by their expansions.
GRAMMAR = {
    "NUM": NUMBERS + ["0", "1", "2"] * 12,
    "NAME": NAMES,
    "CELL": ["NUM", "NUM", "NUM", "NAME"],
    "ROW": ["CELL", "CELL|CELL", "NAME|NAME", "CELL|CELL|CELL", "NUM|NUM|NUM", "CELL|NUM|CELL|NUM"],
    "TABLE": ["ROW", "ROW\nTABLE", "ROW\nROW\nTABLE", "NUM|NUM\nNUM|NUM\n", "|a|b\na|NUM|NUM\nb|NUM|NUM"],
    "LINES": ["", "NUM NUM\nLINES", "NUM NUM NUM\nLINES", "NUM\nLINES"],
    "MTX": [
        f"%%MatrixMarket matrix {layout} {field} {symmetry}\nLINES"
        for layout in ("array", "coordinate")
        for field in ("real", "pattern", "complex")
        for symmetry in ("general", "symmetric", "skew-symmetric")
    ],
    "ID": ["a", "b", "c", "1", "2.5", '"a"', '"x y"', "é", "a:n", "a,b", "<b>", '"p"+"q"', "nodes", "{BODY}"] * 3
    + ["node", "2a", "subgraph s {BODY}"],
    "ATTRS": ["", "", "", " [weight=2]", '[label="weight=2", weight=1]', " [a=b c=.5][weight=3]", "[a=1b=2]", " []"],
    "END": [";", ";\n", "\n", "\n", " ", " // c\n"],
    "BODY": [
        "",
        "ID ATTRS END BODY",
        "ID -> ID ATTRS END BODY",
        "ID->ID END BODY",
        "ID END -> ID END BODY",
        "a=b END BODY",
    ],
    "DOT": ["digraph {BODY}", "strict digraph g {\na -> b END BODY}"],
    "KEYS": ["", "id NUM KEYS", 'label "NAME" KEYS', "source NUM target NUM KEYS", "x [ KEYS ] KEYS", "weight CELL"],
    "RECORDS": ["", "node [ id NUM KEYS ] RECORDS", "edge [ KEYS ]\nRECORDS", "directed NUM RECORDS", "node NUM"],
    "TAGS": [
        "",
        '<node id="NUM">TAGS</node>',
        '<node id="NUM"/>TAGS',
        '<edge source="NUM" target="NUM"/>TAGS',
        "<graph/>",
    ],
    "GRAPH": [
        "TABLE",
        "TABLE",
        "MTX",
        "DOT",
        "graph [ RECORDS ]",
        "p edge NUM NUM\nLINES",
        "<graphml><graph>TAGS</graph></graphml>",
    ],
    "CLAUSES": [
        "",
        "",
        "NUM NUM 0\nCLAUSES",
        "c p weight NUM NUM 0\nCLAUSES",
        "w NUM NUM\nCLAUSES",
        "c p show NUM 0\nCLAUSES",
    ],
    "CDD": [
        "begin\n2 2 real\nNUM NUM\nNUM NUM\nend",
        "V-representation\nCDD",
        "CDD\nlinearity NUM NUM",
        "begin\nNUM NUM real\nLINES end",
    ],
}
STARTS = {
    **dict.fromkeys(("independent-sets", "perfect-matchings", "linear-extensions"), ("GRAPH",)),
    "fugacity": ("TABLE", "NUM\nNUM\nNUM", "a|NUM\nb|NUM\nc|NUM"),
    "permanent": ("TABLE", "MTX"),
    "chain": ("TABLE", "MTX", "dtmc\nLINES", "NAME|0.5|0.5\nNAME|NUM|1", "NAME NAME 1\nNAME NAME NUM", "1|NUM\n0|1"),
    "knapsack": ("TABLE", "LINES", "name|weight|capacity\nTABLE", "capacity|NUM\nTABLE", "2 NUM\nNUM NUM\nNUM NUM"),
    "cnf": ("p cnf NUM NUM\nCLAUSES", "p cnf 3 1\n1 NUM 0\nCLAUSES"),
    "dnf": ("p dnf NUM NUM\nCLAUSES", "p dnf 3 1\n1 NUM 0\nCLAUSES"),
    "polytope": ("TABLE", "CDD", "x|rhs\nNUM|NUM\n-1|NUM"),
}
RULE = re.compile(rf"\b(?:{'|'.join(GRAMMAR)})\b")


def expanded(text, rng, depth=12):
    return RULE.sub(lambda rule: expanded(rng.choice(GRAMMAR[rule[0]]), rng, depth - 1) if depth else "", text)


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        unit = rng.choice([rb"(?s).", rb"[\w.]+|$", rb"[\d.]+|$", rb"[\d.]+|$", rb".*\n?", rb"(?s).{1,40}$"])
        spans = [found.span() for found in re.finditer(unit, data)] or [(0, 0)]
        (low, high), other = rng.choice(spans), data[slice(*rng.choice(spans))]
        piece, number = rng.choice(PIECES).encode(), rng.choice(NUMBERS).encode()
        new = rng.choice([b"", piece, number, number, other, data[low:high] + piece, data[low:high] + other, b"\xff"])
        data = data[:low] + new + data[high:]
    return data


def fuzzed(kind, rng):
    """The name, content and options of a file."""
    name, content = rng.choice(VALID[kind])
    if rng.random() < 0.5:
        name, content = "g.txt", expanded(rng.choice(STARTS[kind]), rng).replace("|", rng.choice(",;\t ")).encode()
    elif isinstance(content, dict):
        content = zipped(**{key: rng.choice([data, mutated(data, rng)]) for key, data in content.items()})
    else:
        content = mutated(content if isinstance(content, bytes) else content.encode(), rng)
    if rng.random() < 0.05:
        packers = [lambda data: gzip.compress(data, mtime=0), bz2.compress, lambda data: lzma.compress(data, preset=0)]
        content = mutated(rng.choice([*packers, lambda data: zipped(a=data)])(content), rng)
    options = {}
    if kind in NAMED_FORMATS and rng.random() < 0.25:
        options = {"format": rng.choice([None, *NAMED_FORMATS[kind]]), "header": rng.choice([None, True, False])}
    return name, content, options


def answer(kind, path, options):
    if kind == "chain":
        return cw.read(kind, path, **options).is_irreducible
    if kind == "fugacity":
        (graph := path.with_name("path.txt")).write_text("a b\nb c\n")
        problem = cw.read("independent-sets", graph, fugacity=path)
    else:
        problem = cw.read(kind, path, **options)
    with suppress(cw.TargetNotReached):
        return cw.count(problem, method="exact", rng=0, workers=1)


@pytest.mark.filterwarnings("ignore::countwalk.errors.InputNote", "error::RuntimeWarning")
@pytest.mark.parametrize("kind", VALID)
def test_any_file_gives_a_result_or_an_input_error(save, kind):
    rng, refused = random.Random(kind), 0
    for _ in range(CASES):
        name, content, options = fuzzed(kind, rng)
        try:
            answer(kind, save(content, name), options)
        except cw.InputError:
            refused += 1
        except Exception as error:
            error.add_note(f"{name} with {options}: {content!r}")
            raise
    assert 0 < refused < CASES  # the files are neither all sound nor all hopeless


@pytest.mark.parametrize("kind", [kind for kind in VALID if kind != "fugacity"])
def test_the_command_line_ends_with_a_status(save, kind):
    rng, statuses = random.Random(f"command {kind}"), set()
    command = {"chain": ["analyze"], "polytope": ["volume"]}.get(kind, ["count", kind])
    for _ in range(CASES // 10):
        name, content, _ = fuzzed(kind, rng)
        with warnings.catch_warnings():
            result = CliRunner().invoke(app, [*command, str(save(content, name))], catch_exceptions=False)
        assert (result.exit_code == 2) == ("countwalk: error: " in result.stderr)
        statuses.add(result.exit_code)
    assert 2 in statuses <= {0, 2, 3}


def test_the_short_way_through_dot_agrees_with_the_grammar(read, monkeypatch):
    def outcome(text):
        try:
            network = read(text, "g.dot", format="dot")
        except cw.InputError as error:
            return str(error)
        return network.labels, network.pairs.tolist(), network.weighted

    rng = random.Random(0)
    texts = [expanded("DOT", rng) for _ in range(CASES)]
    texts = [variant for text in texts for variant in (text, re.sub(r" +(?=[;\n])", "", text))]
    short = list(map(outcome, texts))
    monkeypatch.setattr(dot, "_SIMPLE", re.compile("(?!)"))
    assert list(map(outcome, texts)) == short
