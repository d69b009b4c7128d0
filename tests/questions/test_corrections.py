import gzip
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hoptrail.errors import InputError
from hoptrail.questions.corrections import add_corrections, check_corrections, correction_line
from hoptrail.questions.files import read_questions

OLD = '{"question": "Où?", "answers": ["Zoë"]}'
WRITER = """
import sys, time
from pathlib import Path
from hoptrail.questions.corrections import add_corrections, correction_line
for number in range(100_000):
    record = {"question": f"{sys.argv[2]} {number}", "answers": ["x" * 20_000]}
    add_corrections(Path(sys.argv[1]), correction_line(record))
    print(record["question"], flush=True)
    time.sleep(0.02)  # or the others seldom get the lock
"""


@pytest.fixture
def file(tmp_path):
    return tmp_path / "said [1].jsonl"


def add(path, question="Who\u2028now?"):
    add_corrections(path, correction_line({"question": question, "answers": []}))


def texts(path):
    return [question.text for question in read_questions(path)]


@pytest.mark.parametrize("content", [OLD, f"\ufeff{OLD}", f"\n{OLD}\r\n", f"{OLD}\r"])
def test_a_users_file_is_added_to_as_it_is(file, content):
    file.write_bytes(content.encode())
    file.chmod(0o600)
    add(file)
    assert texts(file) == ["Où?", "Who\u2028now?"]
    assert file.read_bytes().startswith(content.encode()) and file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "content",
    [
        b"question,answers\nWho?,Ann\n",
        b"Who directed Heat?",
        f"[{OLD}]".encode(),
        b'{\n "question": "Who?"\n}',
        b'{"nodes": [], "links": []}',
        OLD.encode("utf-16"),
        f"{OLD}\n".encode("cp1252"),
        OLD.encode("cp1252"),
        gzip.compress(OLD.encode(), mtime=0),
        b'{"question": "Who?", "correction_format": 2}\n',
    ],
)
def test_a_file_of_another_kind_is_refused_and_left_alone(file, content):
    file.write_bytes(content)
    for use in (check_corrections, add):
        with pytest.raises(InputError, match=r"new file|Upgrade"):
            use(file)
    assert file.read_bytes() == content


def test_a_last_line_that_breaks_off_is_set_aside(file, caplog):
    torn = OLD.encode()[:16]  # inside a character
    file.write_bytes(f"{OLD}\n".encode() + torn)
    add(file)
    assert len(texts(file)) == 2 and "broke off" in caplog.text
    assert file.with_name(f"{file.name}.torn").read_bytes() == torn + b"\n"


def test_checking_makes_no_file_and_a_link_stays_a_link(file, tmp_path):
    check_corrections(tmp_path / "new" / "said.jsonl")
    assert not list(tmp_path.iterdir())
    (link := tmp_path / "link").symlink_to(file)
    add(link)
    assert link.is_symlink() and len(texts(file)) == 1


def test_a_models_folder_is_no_place_for_them(file):
    file.with_name("hoptrail.json").write_text("{}")
    with pytest.raises(InputError, match="outside"):
        add(file)


def test_threads_and_processes_that_are_killed_lose_nothing_acknowledged(file):
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, file, name], stdout=subprocess.PIPE)
        for name in "ab"
    ]
    try:
        acknowledged = [writer.stdout.readline().decode().strip() for writer in writers]
        own = [f"c {number}" for number in range(8)]
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda question: add(file, question), own))
    finally:
        for writer in writers:
            writer.kill()
    for writer in writers:
        acknowledged += writer.communicate()[0].decode().splitlines()
    assert {*acknowledged, *own} <= set(texts(file))
    add(file)
    assert list(file.parent.iterdir()) == [file]
