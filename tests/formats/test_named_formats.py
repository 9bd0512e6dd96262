"""DIMACS, PACE, METIS, graph6, DOT, GML and GraphML."""

import re

import pytest

PATH = "1 2 3 4 | 1-2 2-3"


def graphml(body, default="undirected"):
    return f'<graphml>\n<graph edgedefault="{default}">\n{body}\n</graph>\n</graphml>'


AB = '<node id="a"/><node id="b"/>'


@pytest.mark.parametrize(
    ("name", "text", "expected", "flags"),
    [
        ("g", "c hello\np edge 4 2\ne 1 2\nc more\n\ne 2 3\n", PATH, ""),
        ("g", "P COL 4 2\r\nE 1 2\r\nE\t2\t3", PATH, ""),
        ("g", "p edge 4 2\nn 1 7\ne 1 2\ne 2 3\n", PATH, "weighted"),
        ("g", "p edge 2 1\ne 1 2\ne 2 1\n", "1 2 | 1-2 2-1", ""),
        ("g", "p tw 4 2\n1 2\n2 3\n", PATH, ""),
        ("g", "p edge 0 0\n", "|", ""),
        ("g.gr", "p sp 4 2\na 1 2 5\na 2 3 1\n", PATH, "directed weighted"),
        ("g", "4 2\n2\n1 3\n2\n\n", PATH, ""),
        ("g.graph", "% top\n4 2\n2\n% inside\n1 3\n2", PATH, ""),
        ("g.graph", "3 1\n\n3\n2\n", "1 2 3 | 2-3", ""),
        ("g.graph", "4 2 1\n2 5\n1 5 3 1\n2 1\n\n", PATH, "weighted"),
        ("g.graph", "4 2 010 2\n9 9 2\n9 9 1 3\n9 9 2\n9 9\n", PATH, "weighted"),
        ("g.graph", "4 2 100\n9 2\n9 1 3\n9 2\n9\n", PATH, "weighted"),
        ("g.metis", "4 2 111\n9 8 2 7\n9 8 1 7 3 7\n9 8 2 7\n9 8\n", PATH, "weighted"),
        ("g", "DQc\n", "0 1 2 3 4 | 0-2 1-3 0-4 3-4", ""),
        ("g", ">>sparse6<<:Fa@x^", "0 1 2 3 4 5 6 | 0-1 0-2 1-2 5-6", ""),
        ("g", "graph { 1 -- 2 -- 3; 4 }", PATH, ""),
        ("g", '/* x */ STRICT Graph "g" {\n# cpp\n1:n -- "2":p:s [weight=2, a="]"] // y\n2--3 4 }', PATH, "weighted"),
        ("g", "digraph { rankdir=LR; node [shape=box] {a b} -> {c; d} }", "a b c d | a-c a-d b-c b-d", "directed"),
        ("g", "digraph { a -> subgraph s { b -> {c} } }", "a b c | b-c a-b a-c", "directed"),
        ("g", "digraph { subgraph s {a} subgraph s {b} -> c }", "a b c | a-c b-c", "directed"),
        ("g", "digraph { a, b -> é }", "a b é | a-é b-é", "directed"),
        ("g", 'graph { "a" + "b" -- "q\\"\\\nr" [label=<<b>}</b>>]; <h>; "node" }', 'ab q"r h node | ab-q"r', ""),
        ("g", 'Creator "x"\ngraph [ node [ id 2 ] node [ id 1 ] edge [ source 1 target 2 ] ]', "2 1 | 1-2", ""),
        (
            "g",
            'graph [ edge [ source 0 target 1 value 2.5 ] directed 1 node [ id 0 label "&#233;]" ]\n'
            '# note\nnode [ graphics [ id 9 fill "#f00" ] id 1 label "R&D" ] ]',
            "é] R&D | é]-R&D",
            "directed weighted",
        ),
        ("g", 'graph [ node [ id 0 label "x" ] node [ id 1 label "x" ] ]', "0 1 |", ""),
        ("g", graphml('<edge source="b" target="a"/>' + AB), "a b | b-a", ""),
        ("g", graphml(AB + '<edge source="a" target="b" directed="true"/>'), "a b | a-b", "directed"),
        ("g", graphml(f'<node id="n"><data><node id="x"/></data><graph>{AB}</graph></node>'), "n a b |", ""),
        (
            "g",
            '\n<?xml version="1.0"?><graphml xmlns="urn:x"><key id="d" attr.name="weight"/>'
            f'<graph edgedefault="directed">{AB}<edge source="a" target="b"><data key="d">2</data></edge>'
            "</graph></graphml>",
            "a b | a-b",
            "directed weighted",
        ),
    ],
)
def test_known_graphs(read, sketch, name, text, expected, flags):
    network = read(text, name)
    assert sketch(text, name) == expected
    assert (network.directed, network.weighted) == ("directed" in flags, "weighted" in flags)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.col", "1 2\n", "line 1: the line 'p edge VERTICES EDGES' must come first"),
        ("g", "c\np edge 3 2\ne 1 2\n", "line 2: 2 edges are declared here, but the file has 1; .* cut short"),
        ("g", "p edge 3 1\ne 1 2\ne 2 3\n", "line 1: 1 edges are declared here, but the file has 2"),
        ("g", "p edge 3 2\ne 1 2\ne 2", "line 3: 'e 2' is not an edge"),
        ("g", "p edge 3 1\n\ne 0 2\n", "line 3: vertex '0' is outside 1 to 3"),
        ("g", "p edge 3 1\ne 1 x\n", "line 2: 'x' is not a whole number"),
        ("g", "p edge 2 0\np edge 2 0\n", "line 2: a second graph"),
        ("g", "p cnf 2 1\n1 2 0\n", "line 1: 'p cnf' does not declare a graph"),
        ("g", "p edge 1000000000000 0\n", "line 1: .* past the limit"),
        ("g.graph", "1000000000000 0\n", "line 1: .* past the limit"),
        ("g.graph", "3 2\n2\n1 3\n", "line 1: 4 edge ends are declared here, but the file has 3"),
        ("g.graph", "3 2\n2 3\n1 3\n\n", "line 2: neighbour '3' does not list this vertex"),
        ("g.graph", "2 1\n\n2\n1\n", "line 4: this is past the last"),
        ("g.graph", "2 1 1\n2\n1 4\n", "line 2: the line lacks a weight"),
        ("g.graph", "2 0 10\n5\n", "line 1: 2 lines of vertices are declared"),
        ("g.graph", "2 1 2\n2\n1\n", "line 1: 2 is not a METIS format code"),
        ("g.g6", "DQ\n", "line 1: 5 vertices take 2 characters"),
        ("g", "DQc\nDQc\n", "line 2: a second graph"),
        ("g.s6", ":~~~~~~~~\n", "line 1: .* past the limit"),
        ("g", "graph {\na -- b\n", "line 2: the file ends where '}'"),
        ("g", "graph {\na -> b }", "line 2: '--' belongs in a graph"),
        ("g", 'graph {\na -- "b }', "line 2: '\"' is never closed"),
        ("g", "graph { 2a -- b }", "line 1: '2a' .* needs quotes"),
        ("g", "graph { a }\ngraph { b }", "line 2: a second graph"),
        ("g", "graph " + "{" * 200, "line 1: subgraphs are nested"),
        ("g", "graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ] ]", "line 3: the edge names '2'"),
        ("g", "graph [ node [ id 1 ]\nnode [ id 1 ] ]", "line 2: two nodes have the id"),
        ("g", "graph [\nnode [ label 1 ] ]", "line 2: the node has no id"),
        ("g", "graph [\nnode [ id 1 ]\n", "line 2: the file ends"),
        ("g", "graph [ ]\ngraph [ ]", "line 2: a second graph"),
        ("g", graphml(AB + '\n<edge source="a" target="c"/>'), "line 4: the edge names 'c'"),
        ("g", graphml(AB + AB), "line 3: two nodes have the id"),
        ("g", graphml("<hyperedge/>"), "line 3: <hyperedge> is not supported"),
        ("g", graphml("</graph><graph>"), "line 3: a second graph"),
        ("g", graphml(AB)[:-12], "line 4: the XML is not valid"),
        ("g", "<gexf/>", "line 1: the document is 'gexf'"),
        ("g", '<!DOCTYPE graphml [<!ENTITY a "aa">]>' + graphml(""), "line 1: entities .* not expanded"),
    ],
)
def test_refusals(refusal, name, text, message):
    assert re.match(message, refusal(text, name))


def test_a_fan_out_is_limited(refusal):
    nodes = " ".join(map(str, range(5000)))
    assert "edges at most" in refusal(f"digraph {{ {{{nodes}}} -> {{{nodes}}} }}")


def test_xml_reads_no_other_file(save, sketch, refusal):
    other = save('<!ENTITY name "leaked">', "other.dtd").as_uri()
    assert "entities" in refusal(f'<!DOCTYPE graphml [<!ENTITY x SYSTEM "{other}">]>' + graphml("&x;"))
    assert "leaked" not in sketch(f'<!DOCTYPE graphml SYSTEM "{other}">' + graphml('<node id="a&name;"/>'))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g", "p edge 2 1\ne 1 2\n"),
        ("g.graph", "2 1\n2\n1\n"),
        ("g", "DQc"),
        ("g", "graph { a -- b }"),
        ("g", "graph [ node [ id 1 ] ]"),
        ("g", graphml(AB + '<edge source="a" target="b"/>')),
        ("g", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"),
    ],
)
def test_an_undirected_graph_is_no_order(refusal, name, text):
    assert "the graph is undirected" in refusal(text, name, directed=True)
