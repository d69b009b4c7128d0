import pytest

from hoptrail.graph.terms import Node
from hoptrail.ingest.importing import import_graph
from hoptrail.linking.linker import Linker
from hoptrail.linking.text.quantities import find_quantities

# A name, a question, and the words that stand for the name in it.
CASES = [
    ("北京大学", "北京大学在哪个城市？", "北京大学"),
    ("東京タワー", "ねえ、東京タワーの高さは？", "東京タワー"),
    ("𠮷野家", "その𠮷野家はどこ", "𠮷野家"),
    ("ｿﾆｰ", "あのソニーの社長", "ソニー"),
    ("กรุงเทพมหานคร", "ประชากรของกรุงเทพมหานครคือเท่าไร", "กรุงเทพมหานคร"),
    ("เชียงใหม่", "ใครอยู่ที่เชียงใหม่บ้าง", "เชียงใหม่"),
    ("ວຽງຈັນ", "ໃຜຢູ່ວຽງຈັນແດ່", "ວຽງຈັນ"),
    ("ភ្នំពេញ", "តើនរណារស់នៅភ្នំពេញទេ", "ភ្នំពេញ"),
    ("ရန်ကုန်", "ရန်ကုန်မှာဘယ်သူနေလဲ", "ရန်ကုန်"),
    ("서울", "서울의 인구는 얼마입니까?", "서울"),
    ("삼성 전자", "누가 삼성 전자에서 일합니까?", "삼성 전자"),
    ("IBM", "IBM은 어디에 있습니까?", "IBM"),
    ("Acme", "ใครทำงานที่Acmeบ้าง", "Acme"),
    ("القاهرة", "من يسكن بالقاهرة؟", "القاهرة"),
    ("ירושלים", "מי גר בירושלים?", "ירושלים"),
    ("दिल्ली", "दिल्ली में कौन रहता है?", "दिल्ली"),
    ("சென்னை", "சென்னை எங்கே உள்ளது?", "சென்னை"),
    ("Москва", "Кто живёт в Москве?", "Москве"),
    ("Αθήνα", "ΠΟΥ ΕΙΝΑΙ Η ΑΘΗΝΑ;", "ΑΘΗΝΑ"),
]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    lines = [f"{name}|in|Earth\n" for name in ("北京", "東京", *(case[0] for case in CASES))]
    (folder / "world.txt").write_text("".join(lines), encoding="utf-8")
    return Linker(import_graph([folder / "world.txt"], folder / "graph"))


@pytest.mark.parametrize(("name", "question", "words"), CASES)
def test_a_name_links_in_any_script(world, name, question, words):
    for topics in ([], [name]):
        best = world.link(question, topics)[0]
        assert (best.terms, best.text) == ((Node(name),), words)


@pytest.mark.parametrize(
    ("question", "words"),
    [("超过500人的城市", "500"), ("在2009年3月4日出生", "2009年3月4日"), ("มากกว่า30ปี", "30")],
)
def test_a_quantity_needs_no_spaces_around_it(question, words):
    assert [stated.quantity.text for stated in find_quantities(question)] == [words]
