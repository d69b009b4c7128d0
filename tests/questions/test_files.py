import gzip
import json
import os
import random
from dataclasses import replace
from pathlib import Path

import pytest

from hoptrail.errors import InputError
from hoptrail.graph.terms import Node
from hoptrail.questions.fields import check_text, question_from_json, question_to_json
from hoptrail.questions.files import read_questions, scan_questions
from hoptrail.questions.record import BadRecord, Question

NS = "http://rdf.freebase.com/ns/"


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "questions"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_json_lines_give_every_field(write):
    record = {
        "id": 7,
        "question": " who? ",
        "answers": ["Ann", 3, True, {"id": "n1", "name": "Bo"}, {"value": "1.50"}, {"id": 12}],
        "alt_answers": [["Cy"], []],
        "topics": [{"id": "n2"}],
        "sparql": "ASK {}",
        "tags": ["a"],
        "cypher": "ignored",
    }
    path = write(json.dumps(record))
    answers = ("Ann", 3.0, True, Node("n1"), "1.50", Node("12"))
    assert read_questions(path) == [
        Question(
            "7", "who?", answers, (("Cy",), ()), (Node("n2"),), "ASK {}", ("a",), f"{path}, line 1"
        )
    ]


def test_no_answers_differs_from_the_answer_none(write):
    text = '{"question": "a"}\n\n{"question": "b", "answers": []}\n{"question": "c", "answers": 0}'
    assert [(q.id, q.answers) for q in read_questions(write(text))] == [
        ("1", None),
        ("3", ()),
        ("4", (0.0,)),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"question": "où?", "answers": ["é"]}\n{"question": "b\u2028c", "answers": ["x", "y"]}\n',
        '[{"question": "où?", "answer": "é"},\n{"question": "b\u2028c", "answers": ["x", "y"]}]',
        "où?\té\nb\u2028c\tx|y\n",
        'Question,Answers\noù?,é\n,\n"b\u2028c",x | y\n',
        "answers;question\né;où?\nx|y;b\u2028c\n",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_format_reads_the_same_however_it_is_saved(write, text, newline, pack):
    questions = read_questions(write(pack(text.replace("\n", newline).encode("utf-8-sig"))))
    assert [(q.text, q.answers) for q in questions] == [("où?", ("é",)), ("b\u2028c", ("x", "y"))]


@pytest.mark.parametrize(
    ("line", "text", "topics", "answers"),
    [
        ("who made [Heat]\tAnn|Bo", "who made Heat", ("Heat",), ("Ann", "Bo")),
        ("[1984], is it good\tyes", "1984, is it good", ("1984",), ("yes",)),
        ("[[REC] 2] stars who\tAnn", "[REC] 2 stars who", ("[REC] 2",), ("Ann",)),
        ('["Big" Al] is in\tX', '"Big" Al is in', ('"Big" Al',), ("X",)),
        ("in both [A] and [B]?", "in both A and B?", ("A", "B"), None),
        ("what is x[ or y]] or []\t", "what is x or y] or []", ("or y",), None),
        ('"is ""[Up]"" good"\t"a, b|c"', 'is "Up" good', ("Up",), ("a, b", "c")),
        ("what is [Up] about\tanswers", "what is Up about", ("Up",), ("answers",)),
        ("who made Heat?", "who made Heat?", (), None),
    ],
)
def test_brackets_mark_topics_in_plain_text(write, line, text, topics, answers):
    [question] = read_questions(write(line))
    assert (question.text, question.topics, question.answers) == (text, topics, answers)


@pytest.mark.parametrize("wrap", [lambda items: items, lambda items: {"V": 1, "Questions": items}])
@pytest.mark.parametrize("indent", [None, 2])
def test_webqsp_parses_become_accepted_sets(write, wrap, indent):
    def parse(kind, argument, name):
        answer = {"AnswerType": kind, "AnswerArgument": argument, "EntityName": name}
        return {"TopicEntityMid": "m.1", "Sparql": f"# {argument}", "Answers": [answer]}

    named, unnamed = parse("Entity", "m.2", "Ann"), parse("Entity", "m.3", None)
    parses = [named, named, unnamed, parse("Value", "1971", None)]
    record = {"QuestionId": "W-1", "RawQuestion": "who?", "Parses": parses}
    [question] = read_questions(write(json.dumps(wrap([record]), indent=indent)))
    assert replace(question, origin="") == Question(
        "W-1", "who?", ("Ann",), ((Node(NS + "m.3"),), ("1971",)), (Node(NS + "m.1"),), "# m.2"
    )


def test_cwq_is_read_with_or_without_answers(write):
    record = {"ID": "c1", "compositionality_type": "conjunction", "question": "who?"}
    answers = [{"answer": "Ann", "answer_id": "m.2"}, {"answer": None, "answer_id": "m.3"}]
    bare, labelled = read_questions(write(json.dumps([record, record | {"answers": answers}])))
    assert (bare.id, bare.answers, bare.tags) == ("c1", None, ("conjunction",))
    assert labelled.answers == ("Ann", Node(NS + "m.3"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"question": "a"', "not valid JSON"),
        (b"oops", "not valid JSON"),
        (b"{", "not valid JSON"),
        (b'{"question": ' + b"[" * 100_000, "nesting too deep"),
        (b'["a"]', "expected a JSON object"),
        (b'{"text": "a"}', 'no "question" field'),
        (b'{"question": 5}', "Give a string"),
        (b'{"question": " "}', "blank"),
        (b'{"question": "' + b"x" * 1001 + b'"}', "1,001 characters"),
        (b'{"question": "\xc3\xa9 caf\xe9"}', "UTF-8"),
        (b'{"question": "\\ud800"}', "UTF-8"),
        (b'{"question": "a", "id": [1]}', '"id" is [1]'),
        (b'{"question": "a", "answers": [null]}', '"answers" holds null'),
        (b'{"question": "a", "answers": [NaN]}', '"answers" holds NaN'),
        (b'{"question": "a", "alt_answers": ["b"]}', "list of lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("place", [1, 2])
def test_a_bad_line_costs_only_itself(write, line, cause, place):
    lines = [b'{"question": "good"}'] * 2
    lines.insert(place - 1, line)
    path = write(b"\n".join(lines))
    records = scan_questions(path)
    bad = records.pop(place - 1)
    assert [record.text for record in records] == ["good", "good"]
    assert isinstance(bad, BadRecord)
    assert bad.id == str(place)
    assert bad.message.startswith(f"{path}, line {place}: ")
    assert cause in bad.message
    assert (bad.text + bad.message).encode()
    with pytest.raises(InputError) as raised:
        read_questions(path)
    assert str(raised.value) == bad.message


def test_a_bad_record_keeps_its_id_and_text(write):
    [bad] = scan_questions(write('{"id": "q9", "question": "who?", "tags": [1]}'))
    assert (bad.id, bad.text) == ("q9", "who?")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"[]", "no questions"),
        (b"question,answers\n", "no questions"),
        (b'[\n{"question": "a"},\n{"quest', "line 3"),
        (b'{\n"question": "a",\n', "line 3"),
        (b'question,answers\n"a,b\nc,d\n', "line 2: the row cannot be split"),
        (b"question,answers\na,b,c\n", "line 2: expected 2 columns"),
        (b"who?,Ann\nwhere?,Oslo\n", "line 1: this looks like a table with no header"),
        (b"who made [Up];Ann\nwho made [It];Bo\n", "line 1: this looks like a table"),
        (b"Ann\twho made [Up]\nBo\twho?\n", "line 1: the answers seem to come before"),
        (b"answers\nAnn\nBo\n", "line 1: the only column is of answers"),
        (b"query,answers\na,b\n", 'line 2: no "question" field'),
        (b"a\tknows\tb\n", "line 1: expected 2 columns"),
        (gzip.compress(b"who?", mtime=0)[:-6], "cut short or damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
    ],
)
def test_an_unusable_file_names_its_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_questions(write(content))


def test_a_missing_file_or_a_folder_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_questions(tmp_path / "absent.jsonl")
    with pytest.raises(InputError, match="cannot be read"):
        read_questions(tmp_path)


def test_the_length_limit_is_inclusive():
    check_text("x" * 1000)
    with pytest.raises(InputError, match="limit is 1,000"):
        check_text("x" * 1001)


def test_an_integer_too_long_for_a_float_keeps_its_digits():
    question = question_from_json({"question": "a", "answers": [2**53 + 1]})
    assert question.answers == ("9007199254740993",)


def test_questions_survive_a_round_trip_through_json():
    rng = random.Random(0)
    pool = ["Ann", 'a"\\\n', "37", 37.0, 0.25, 1e300, True, False, Node("n:1")]

    def some():
        return tuple(rng.sample(pool, rng.randrange(4)))

    for _ in range(200):
        question = Question(
            "q",
            "who?",
            answers=rng.choice([None, some()]),
            alt_answers=tuple(some() for _ in range(rng.randrange(3))),
            topics=some(),
            sparql=rng.choice([None, "ASK {}"]),
            tags=rng.choice([(), ("a", "b")]),
        )
        again = question_from_json(json.loads(json.dumps(question_to_json(question))))
        assert repr(again) == repr(question)  # True == 1.0, so equality alone would miss a swap


@pytest.mark.skipif(not os.environ.get("HOPTRAIL_DATA"), reason="HOPTRAIL_DATA is not set")
@pytest.mark.parametrize(
    ("name", "questions", "labelled", "topics"),
    [
        ("metaqa/1-hop/qa_dev.txt", 9992, 9992, 9992),
        ("native/WebQSP.test.1000.json.gz", 1000, 1000, 1000),
        ("native/ComplexWebQuestions_test.json.gz", 3531, 0, 0),
    ],
)
def test_released_files_are_read_whole(name, questions, labelled, topics):
    read = read_questions(Path(os.environ["HOPTRAIL_DATA"], name))
    assert len(read) == questions
    assert sum(bool(question.answers) for question in read) == labelled
    assert sum(len(question.topics) for question in read) == topics
