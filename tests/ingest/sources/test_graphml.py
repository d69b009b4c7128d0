import networkx
from ingest.reading import read, read_sources


def graphml(folder, keys, body, **options):
    text = f'<graphml xmlns:y="y">{keys}<graph edgedefault="directed">{body}</graph></graphml>'
    return read(folder, {"g.graphml": text}, **options)


def data(**values):
    return "".join(f'<data key="{key}">{text}</data>' for key, text in values.items())


def node(id, labels="", **values):
    stated = f' labels="{labels}"' if labels else ""
    own = data(labels=labels) if labels else ""
    return f'<node id="{id}"{stated}>{own}{data(**values)}</node>'


def edge(start, end, stated="", **values):
    own = f' label="{stated}">{data(label=stated)}' if stated else ">"
    return f'<edge source="{start}" target="{end}"{own}{data(**values)}</edge>'


def test_apocs_labels_are_types_and_relations_and_type_is_a_property(tmp_path):
    body = (
        node("n0", ":Person:Pilot", name="Ida", title="Captain")
        + node("n1", ":Ship", title="Fram", type="schooner")
        + node("n2", ":Port", portName="Oslo")
        + node("n3", ":Cook", firstName="Al", lastName="Wu", title="Chef")
        + edge("n0", "n1", "SAILS", type="charter", relation="close")
        + edge("n1", "n2", "LIES_IN")
    )
    got = graphml(tmp_path, "", body)
    assert [got.names[f"n{n}"] for n in range(4)] == ["Ida", "Fram", "Oslo", "Al Wu"]
    assert {
        *(("n0", "a", "Person"), ("n0", "a", "Pilot"), ("n1", "a", "Ship")),
        *(("n0", "SAILS", "n1"), ("n1", "LIES_IN", "n2"), ("n1", "type", "schooner")),
        *(("_:n0.SAILS.n1", "SAILS.type", "charter"), ("n0", "title", "Captain")),
    } <= got.spelled
    assert not {"labels", "SAILS.label", "LIES_IN.details"} & {fact[1] for fact in got.facts}
    assert "title" not in got.reading.facts.labels
    assert got.warnings == ""


def test_lists_give_a_value_for_each_item_with_or_without_types(tmp_path):
    keys = (
        '<key id="years" for="node" attr.name="years" attr.type="string" attr.list="long"/>'
        '<key id="years" for="edge" attr.name="years" attr.type="long"/>'
    )
    body = node("a", ":P", years="[1990,1995]", tags='["x, y","z"]', note="[draft]")
    got = graphml(tmp_path, keys, body + edge("a", "a", "R", years="3", roles='["lead"]'))
    assert {(relation, end) for _, relation, end in got.facts} == {
        *(("years", 1990), ("years", 1995), ("tags", ("x, y",)), ("tags", ("z",)), ("a", "P")),
        *(("note", ("[draft]",)), ("R", "a"), ("R.details", "_:a.R.a"), ("R.target", "a")),
        *(("R.years", 3), ("R.roles", ("lead",))),
    }


def test_tinkerpops_labels_and_repeated_properties(tmp_path):
    repeated = data(labelV="person", name="marko", city="Rome") + data(city="Baku")
    body = f'<node id="1">{repeated}</node>' + node("2", labelV="software", name="lop", type="lib")
    got = graphml(tmp_path, "", body + edge("1", "2", labelE="created", type="solo"))
    assert {
        *(("1", "a", "person"), ("2", "a", "software"), ("1", "created", "2")),
        *(("1", "city", "Rome"), ("1", "city", "Baku"), ("2", "type", "lib")),
        ("_:1.created.2", "created.type", "solo"),
    } <= got.spelled


def test_yeds_labels_and_groups(tmp_path):
    keys = (
        '<key id="n" for="node" yfiles.type="nodegraphics"/>'
        '<key id="e" for="edge" yfiles.type="edgegraphics"/>'
    )
    states = "".join(
        f"<y:GroupNode><y:NodeLabel>{text}</y:NodeLabel></y:GroupNode>"
        for text in ("Sales", "Folder 1")
    )
    group = data(n=f'<y:Proxy><y:Realizers active="0">{states}</y:Realizers></y:Proxy>')
    labels = "<y:NodeLabel/><y:NodeLabel>Ann\nLee<y:LabelModel> </y:LabelModel></y:NodeLabel>"
    inner = node("g::a", n=f"<y:ShapeNode>{labels}<y:NodeLabel>lead</y:NodeLabel></y:ShapeNode>")
    arrow = edge("g::a", "g", e="<y:Line><y:EdgeLabel>runs</y:EdgeLabel></y:Line>", type="acting")
    got = graphml(tmp_path, keys, f'<node id="g">{group}<graph>{inner}</graph></node>{arrow}')
    assert (got.names["g"], got.names["g::a"], got.warnings) == ("Sales", "Ann Lee", "")
    assert {
        *(("g::a", "part of", "g"), ("g::a", "runs", "g"), ("g::a", "other label", "lead")),
        ("_:g::a.runs.g", "runs.type", "acting"),
    } <= got.spelled


def test_gephis_edge_label_is_the_relation_and_its_colour_is_not(tmp_path):
    keys = (
        '<key id="edgelabel" for="edge" attr.name="Edge Label"/>'
        '<key id="edgeid" for="edge" attr.name="Edge Id"/>'
        '<key id="r" for="edge" attr.name="r" attr.type="int"/>'
    )
    body = node("0", label="Al") + edge("0", "1", edgelabel="pays", edgeid="7")
    got = graphml(tmp_path, keys, body + edge("1", "0", r="255"))
    assert {("0", "pays", "1"), ("1", "linked to", "0")} <= got.facts
    assert "pays.details" not in {fact[1] for fact in got.facts}


def test_a_default_is_for_its_own_domain_and_gives_way_to_data(tmp_path):
    keys = (
        '<key id="labelV" for="node" attr.name="labelV"><default>cat</default></key>'
        '<key id="t" for="node" attr.name="tame" attr.type="boolean"><default>1</default></key>'
    )
    body = node("a") + node("b", t="False", labelV="fox") + edge("a", "b", labelE="fears")
    assert graphml(tmp_path, keys, body).spelled == {
        *(("a", "a", "cat"), ("a", "tame", "true"), ("b", "a", "fox"), ("b", "tame", "false")),
        ("a", "fears", "b"),
    }


def test_options_choose_the_type_the_name_and_the_relation(tmp_path):
    body = node("a", ":P", name="Al", nick="Ace", kind="cook") + edge("a", "a", "R", verb="feeds")
    got = graphml(tmp_path, "", body, type="kind", name="nick", relation="verb")
    assert {("a", "a", "cook"), ("a", "feeds", "a")} <= got.facts
    assert got.names["a"] == "Ace"


def test_each_type_of_a_networkx_graph_has_its_own_naming_property():
    graph = networkx.DiGraph()
    graph.add_nodes_from([(1, {"label": "Film", "title": "Up"}), (2, {"label": "Film"})])
    graph.add_node(3, label="Person", name="Pete")
    graph.add_edge(3, 1, type="directed")
    got = read_sources([graph])
    assert [got.names.get(id) for id in "123"] == ["Up", None, "Pete"]
    assert {("2", "a", "Film"), ("3", "a", "Person"), ("3", "directed", "1")} <= got.facts
