import codecs
import tracemalloc

import pytest
from ingest.reading import read, write

from hoptrail.description.read_options import ReadOptions
from hoptrail.errors import InputError
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.files.text import read_lines, utf8_chunks
from hoptrail.ingest.files.unpacking import CHUNK, disk_file, memory_file
from hoptrail.questions.files import read_questions

WESTERN = [
    "a,r,b\n",
    "name,x\nZoë,1\n",
    "who directed Amélie?",
    "a,r,café",
    "id,name\n1,José\n",
    "question,answers\noù?,Zoë|007\n",
    "name;price\nTea;€3\nCafé;€4\n",
    "a,r,It’s “fine” – ok\n",
    "id,name\n1,Müller\n2,Größe\n3,Åsa\n4,São João\n5,Muñoz\n",
    "name,t\nOslo,5°C\n",
    "n,p\na,£5\n",
    "n,x\nÉÉ,Ærø\n",
    "a,r,x\xa0y\n",
    "a|r|½ m²\n",
    '<a:a> <a:p> "Škoda œuvre" .\n',
]
OTHER_SCRIPTS = ["name,x\nAnn,Москва\n", "名前,都市\n太郎,東京\n", "a,r,😀\n"]
VALID = "é,r,b\n" * 50
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def decoded(content, **options):
    file = memory_file(content, "a", Origin("a", ReadOptions(**options), ReadLog()))
    return b"".join(utf8_chunks(file)).decode()


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_files_are_decoded_with_no_option(encoding):
    texts = WESTERN if encoding == "cp1252" else WESTERN + OTHER_SCRIPTS
    assert [decoded(text.encode(encoding)) for text in texts] == texts


def test_big_endian_utf16_may_have_a_byte_order_mark():
    assert decoded(codecs.BOM_UTF16_BE + "Zoë,r,b\n".encode("utf-16-be")) == "Zoë,r,b\n"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
@pytest.mark.parametrize("before", [CHUNK - 3, 3 * CHUNK])
def test_the_first_accent_may_come_late_or_at_the_end_of_a_chunk(encoding, before):
    text = ("a,r,b\n" * before)[: before - 1] + "\nZoë,r,b\nÅsa,r,b\n"
    assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_large_file_is_never_held_whole(tmp_path, encoding):
    line, count = "Zoë," + "x" * 995 + "\n", 30_000
    (path,) = write(tmp_path, {"a.csv": (line * count).encode(encoding)})
    decoded(line.encode(encoding))  # loads the detector
    file = disk_file(path, Origin("a", ReadOptions(), ReadLog()))
    tracemalloc.start()
    try:
        assert sum(text == line for _, text in read_lines(file)) == count
        assert tracemalloc.get_traced_memory()[1] < 20 * CHUNK
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "content",
    [
        f"{VALID}c,r,".encode() + b"\xff\n",
        f"{VALID}c,r,".encode("cp1252") + b"\x81\n",
        f"{VALID}c,r,\ud800x\n".encode("utf-16", "surrogatepass"),
    ],
    ids=["utf-8", "cp1252", "utf-16"],
)
def test_an_undecodable_byte_breaks_only_its_own_line(tmp_path, content):
    with pytest.raises(InputError, match=r"a\.csv, line 51: .*\n.*--encoding"):
        read(tmp_path, {"a.csv": content})
    assert read(tmp_path, {"a.csv": content}, skip_broken=True).facts == {("é", "r", "b")}


@pytest.mark.parametrize(
    ("encoding", "city"),
    [("cp1251", "Москва"), ("gbk", "北京"), ("shift_jis", "東京"), ("euc_kr", "서울")],
)
def test_another_encoding_is_refused_and_read_with_the_option(tmp_path, encoding, city):
    files = {"a.csv": f"name,x\nAnn,{city}\n".encode(encoding)}
    with pytest.raises(InputError, match=r"line 2: the text is neither .*\n.*--encoding"):
        read(tmp_path, files, skip_broken=True)
    got = read(tmp_path, files, encoding=encoding)
    assert ("Ann", "x", (city,)) in got.facts and not got.warnings
    (path,) = write(tmp_path, {"q.txt": f"where?\t{city}\n".encode(encoding)})
    assert read_questions(path, options=ReadOptions(encoding=encoding))[0].answers == (city,)


def test_bytes_that_fit_no_usual_encoding_are_refused_at_their_line(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*\n.*--encoding"):
        read(tmp_path, {"a.csv": "name,x\nAnn,渋谷\n".encode("shift_jis")})


def test_the_option_overrides_detection():
    assert decoded("é".encode(), encoding="cp1252") == "Ã©"


@pytest.mark.parametrize(("declared", "written"), [("koi8-r", "koi8-r"), ("UTF-16", "utf-8")])
def test_xml_is_read_as_it_declares_unless_that_cannot_be_true(declared, written):
    content = f'<?xml version="1.0" encoding="{declared}"?><a>Москва</a>'.encode(written)
    assert decoded(content) == '<?xml version="1.0"?><a>Москва</a>'


def test_an_unknown_declared_encoding_is_named():
    with pytest.raises(InputError, match=r"klingon.*\n.*--encoding"):
        decoded(b'<?xml version="1.0" encoding="klingon"?><a/>')
