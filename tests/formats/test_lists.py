"""Edge lists and pair lists."""

import re

import pytest

from countwalk.errors import InputNote

NUMBERED, LETTERED = "5 6 7 8 | 5-6 6-7 7-8", "a b c d | a-b b-c c-d"


@pytest.mark.parametrize(
    "text",
    [
        "5 6\n6 7\n7 8",
        "\ufeff5 6\r\n6 7\r\n\r\n7 8\r\n",
        "5 6\r6 7\r7 8\r",
        "  5\t6\n6\xa07 \n7\t\t8\n",
        "# a comment, with; marks\n% another\n5 6 # the first, really\n6 7\n// more\n7 8\n",
        "5,6\n6,7\n7,8\n",
        "5, 6,\n,,\n6, 7,\n7, 8,\n",
        ",5,6\n,6,7\n,7,8\n",
        "sep=;\n5;6;0,5\n6;7;1,5\n7;8;2\n",
        "5 6 0,5\n6 7 1,5\n7 8 2,5\n",
        "5|6\n6|7\n7|8\n",
        '"5","6"\n"6","7"\n"7","8"\n',
        "u v\n5 6\n6 7\n7 8\n",
        "left,right\n5,6\n6,7\n7,8\n",
        "Roads of the county\nleft right\n5 6\n6 7\n7 8\n",
        "Roads,\n,\nleft,right\n5,6\n6,7\n7,8\n",
        ",left,right\n0,5,6\n1,6,7\n2,7,8\n",
        ",0,1\n0,5,6\n1,6,7\n2,7,8\n",
        "id,left,right\n1,5,6\n2,6,7\n3,7,8\n",
        "Weight;TARGET;Source Node\n2;6;5\n2;7;6\n2;8;7\n",
        "5 6 1 1700\n6 7 1 1701\n7 8 1 1702\n",
        "5 6 {}\n6 7 {'weight': 2, 'colour': 'red'}\n7 8 {}\n",
        "5 -> 6\n6 -> 7\n7 -> 8\n",
        "```\n5 6\n6 7\n7 8\n```\n",
    ],
)
def test_spellings_of_a_numbered_path(sketch, text):
    assert sketch(text) == NUMBERED


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c\nc d\n",
        "a,b,red\nb,c,blue\nc,d,red\n",
        "from to\na b\nb c\nc d\n",
        "A list from north to south\nfrom to\na b\nb c\nc d\n",
        "Friends of mine\n\nnode1,node2\na,b\nb,c\nc,d\n",
        "person,friend,years\na,b,1\nb,c,2\nc,d,3\n",
        "\tsource\ttarget\n0\ta\tb\n1\tb\tc\n2\tc\td\n",
        'source,target,note\na,b,"two\nlines"\nb,c,\nc,d,"x, y"\n',
        "a\nb\nc\nd\na b\nb c\nc d\n",
    ],
)
def test_spellings_of_a_lettered_path(sketch, text):
    assert sketch(text) == LETTERED


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("10 -3\n-3 0\n", [10, -3, 0]),
        ("007 7\n7 8\n", ["007", "7", "8"]),
        ("9000000000000 4\n4 99999999999999999999\n", [9000000000000, 4, 99999999999999999999]),
        ("9000000000000 4\n4 2\n", [9000000000000, 4, 2]),
        ("hub 1\nhub 2\nhub 3\n", ["hub", "1", "2", "3"]),
        ("New York,São Paulo\nSa\u0303o\xa0Paulo,東京\n", ["New York", "São Paulo", "東京"]),
        ("New York\tOslo\nOslo\tRome\n", ["New York", "Oslo", "Rome"]),
        ('"New York" Oslo\nOslo "Rome, Italy"\n', ["New York", "Oslo", "Rome, Italy"]),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", ["(0, 0)", "(0, 1)", "(1, 1)"]),
        ("0,0 0,1\n0,1 1,1\n", ["0,0", "0,1", "1,1"]),
        ('"#a",b\nb,#c\n', ["#a", "b", "#c"]),
    ],
)
@pytest.mark.filterwarnings("ignore::countwalk.errors.InputNote")
def test_labels_are_the_files_own(read, text, labels):
    assert read(text).labels == labels


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1 2\n2 1\n2 2\n1 2\n", {}, "1 2 | 1-2 2-1 2-2 1-2"),
        ("1 2\n", {}, "1 2 | 1-2"),
        ("0 1\n", {}, "0 1 | 0-1"),
        ("0 1\n1 2\n", {}, "0 1 2 | 0-1 1-2"),
        ("0 1\n0 2\n", {}, "0 1 2 | 0-1 0-2"),
        ("0 1\n1 2\n2 0\n", {}, "0 1 2 | 0-1 1-2 2-0"),
        ("1 2\n2 3\n", {}, "1 2 3 | 1-2 2-3"),
        ("0 1 4\n1 2 5\n2 0 6\n", {}, "0 1 2 | 0-1 1-2 2-0"),
        ("0 1 1\n1 2 1\n2 3 1\n3 0 1\n", {}, "0 1 2 3 | 0-1 1-2 2-3 3-0"),
        ("a b\nc d\n", {}, "a b c d | a-b c-d"),
        ("v1,v2\nv3,v4\n", {}, "v1 v2 v3 v4 | v1-v2 v3-v4"),
        ("node1 node2\nnode2 node3\nnode3 node1\n", {}, "node1 node2 node3 | node1-node2 node2-node3 node3-node1"),
        ("Bo\nCy\nBo Cy\n", {}, "Bo Cy | Bo-Cy"),
        ("node0 node1\nnode1 node2\n", {}, "node0 node1 node2 | node0-node1 node1-node2"),
        ("1 2\n9\n2 3\n", {}, "1 2 9 3 | 1-2 2-3"),
        ("source,target\na,b\nNew York,\n", {}, "a b New York | a-b"),
        ("Ann,Bob\nCy,Dee\n", {"header": False}, "Ann Bob Cy Dee | Ann-Bob Cy-Dee"),
        ("Ann,Bob\nCy,Dee\n", {"header": True}, "Cy Dee | Cy-Dee"),
        ("5 2\n1 2\n2 3\n", {"header": True}, "1 2 3 4 5 | 1-2 2-3"),
        ("5 2\n1 2\n2 3\n", {"header": False}, "5 2 1 3 | 5-2 1-2 2-3"),
        ("4\n2\n0 1\n1 2\n", {"header": True}, "0 1 2 3 | 0-1 1-2"),
        ("# Nodes: 4 Edges: 2\n1 2\n1 0\n", {}, "0 1 2 3 | 1-2 1-0"),
        ("a b c\nb d\n", {"format": "edgelist"}, "a b d | a-b b-d"),
        ("a\nb\n", {"format": "edgelist"}, "a b |"),
    ],
)
def test_small_lists(sketch, text, options, expected):
    assert sketch(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "directed", "weighted"),
    [
        ("1 2\n2 3\n", False, False),
        ("1 2 1\n2 3 1.0\n", False, False),
        ("1 2 1\n2 3 0.5\n", False, True),
        ("1 2 {'weight': 3}\n2 3 {}\n", False, True),
        ("source,target,year\n1,2,1999\n", False, False),
        ("Source,Target,Type,Weight\n1,2,Directed,3\n", True, True),
        ("# Directed graph: g\n1 2\n2 3\n", True, False),
        ("a -> b\n", True, False),
    ],
)
def test_directions_and_weights_are_reported(read, text, directed, weighted):
    network = read(text)
    assert (network.directed, network.weighted) == (directed, weighted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: there is nothing"),
        ("source,target\n", "line 1: there are no edges"),
        ("\nPerson,Friend\nAnn,Bob\nBob,Cy\n", "line 2: .* header or an edge; pass --header .* --no-header"),
        ("u v\na b\nb c\n", "line 1: .* header or an edge"),
        ("source,target\nsource,a\na,sink\n", "line 1: .* header or an edge"),
        ("5 2\n1 2\n2 3\n", "line 1: .* number of vertices and edges.* --header"),
        ("5\n1 2\n2 3\n", "line 1: .* number of vertices, "),
        ("5 3\n1 2 7\n2 3 7\n", "line 1: .* number of vertices and edges"),
        ("1000000000000 1\n1 2\n", "line 1: .* past the limit"),
        ("# Nodes: 3 Edges: 3\n1 2\n2 3\n", "line 1: 3 edges are declared here, but the file has 2"),
        ("# Nodes: 5 Edges: 2\n10 20\n20 30\n", "line 1: 5 vertices are declared"),
        ("% bip unweighted\n1 1\n1 2\n", "line 1: the two sides"),
        ("1 2\n2 3\n3", "line 3: .* cut short"),
        ("1 2\n2 3\n3,4\n4 5\n", "line 3: '3,4' could be a title, or an edge with another separator"),
        ("1-2\n2-3\n", "line 1: '1-2' is not an edge"),
        ("Roads\n1 2\n2 3\n", "line 1: 'Roads' could be a title"),
        ("Graph 1\n5 6\n6 7\n7 8\n", "line 1: .* header or an edge"),
        ("My small graph\na b\nb c\n", "line 1: .* does not have 2 fields"),
        ("1 2 3 4\n2 3\n3 4\n", "line 1: .* --format edgelist"),
        ("1 2 4\n2 1 3\n3 2 4\n4 1 3\n", "line 1: .* lists of neighbours"),
        ("1: 2 3\n2: 1 3\n", "line 1: .* adjacency lists"),
        ("a knows b\nb knows c\n", "line 1: 'b' could be an end"),
        ("who,how,whom,years\na,knows,b,1\nb,knows,a,2\nb,saw,c,2\n", "line 2: 'b' could be an end"),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', "line 2: .* more fields than the header"),
        ("1,2\n,3\n", "line 2: .* lacks the first end"),
        ("1,2,5\n2,,5\n", "line 2: .* lacks the second end"),
        ('a,b\nb,"c\nc,d\n', "line 2: .* quotes"),
        ('source,target,note\na,b,"x\ny"\n,c,z\n', "line 4: "),
        ("1,2.0\n2,3.0\n", "line 1: '2.0' and '2' could be one vertex"),
        ("1,2\n2,NaN\n", "line 2: 'NaN' looks like a missing value"),
        ("1,2\n#N/A,2\n", "line 2: '#N/A' looks like a missing value"),
        ("a,b\n#b,c\na,c\n", "line 2: this could be a comment"),
        ("e 1 2\ne 2 3\n", "line 1: the line 'p edge"),
        ("node1 node2\nnode3 node4\n", "line 1: .* header or an edge"),
        ("a b\nc d\nstart end\ne f\n", "line 3: .* header or an edge"),
        ("source,weight\na,1\nb,2\nc,2\n", "line 2: a weight or type stands where an end"),
        ("*Vertices 2\n*Edges\n1 2\n", "line 1: .* Pajek"),
        ("[[1, 2], [2, 3]]", "line 1: .* JSON"),
    ],
)
def test_refusals(refusal, text, message):
    assert re.match(message, refusal(text))


def test_a_declared_count_of_edges_is_checked(refusal):
    assert "3 edges are declared here, but the file has 2" in refusal("5 3\n1 2\n2 3\n", header=True)


def test_labels_that_differ_by_case_are_noted(sketch):
    with pytest.warns(InputNote, match="'ANN' and 'Ann' are taken as different"):
        assert sketch("Ann Bob\nBob ANN\n") == "Ann Bob ANN | Ann-Bob Bob-ANN"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a b b c\nd d\n", {}, "a b c d | a-b b-c"),
        ("a\nb b\nc\n", {}, "a b c | a-b b-c"),
        ("a\tb\tb\tc\n", {}, "a b c | a-b b-c"),
        ("1 2 2 3\n", {}, "1 2 3 | 1-2 2-3"),
        ("1 2\n2 1\n", {}, "1 2 | 1-2 2-1"),
        ("wash dry\nshop cook\n", {}, "wash dry shop cook | wash-dry shop-cook"),
        ("start end\nshop cook\n", {"header": False}, "start end shop cook | start-end shop-cook"),
        ("before after\nb a\n", {}, "b a | b-a"),
        ("After,Before\nb,a\nc,c\n", {}, "a b c | a-b"),
        ("a < b\nb < c\n", {}, "a b c | a-b b-c"),
        ("a b 1\nb c 2\n", {"format": "edgelist"}, "a b c | a-b b-c"),
        ("1 2 3 4\n5 6 7 8\n", {"format": "tsort"}, "1 2 3 4 5 6 7 8 | 1-2 3-4 5-6 7-8"),
    ],
)
def test_arcs(read, sketch, text, options, expected):
    assert sketch(text, directed=True, **options) == expected
    assert read(text, directed=True, **options).directed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\nb c\nd\n", "line 3: 'd' leaves an odd number"),
        ("a b\nb c\nd\ne\n", "line 3: 'd' would be paired with a name on another line"),
        ("a b 1\nb c 2\n", "line 1: .* weights or further pairs"),
        ("Things to do today\na b\nb c\n", "line 1: this could be a title"),
        ("a -- b\n", "line 1: the graph is undirected"),
        ("# Undirected graph: g\n1 2\n", "line 1: the graph is undirected"),
        ("Source,Target,Type\na,b,Undirected\n", "line 2: the graph is undirected"),
    ],
)
def test_refusals_of_arcs(refusal, text, message):
    assert re.match(message, refusal(text, directed=True))
