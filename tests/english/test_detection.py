import pytest

from hoptrail.english.detection import MULTILINGUAL, question_warning

ENGLISH_ONLY = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.mark.parametrize(
    ("questions", "backbone", "warned"),
    [
        (["Wer führte Regie bei Heat?"], ENGLISH_ONLY, True),
        (["¿Quién dirigió Heat?", "Qui a réalisé Heat ?", "Heat director"], ENGLISH_ONLY, True),
        (["日本の首都はどこですか"], ENGLISH_ONLY, True),
        (["Wer führte Regie bei Heat?"], MULTILINGUAL, False),
        (["who directed Fanny och Alexander och sedan Höstsonaten?"], ENGLISH_ONLY, False),
        (["who wrote Преступление и наказание?"], ENGLISH_ONLY, False),
        (["Wer führte Regie bei Heat?", "who directed Heat?"], ENGLISH_ONLY, False),
        (["Heat director", "\0\ud800"], ENGLISH_ONLY, False),
        ([], ENGLISH_ONLY, False),
    ],
)
def test_questions_in_another_language_need_another_backbone(questions, backbone, warned):
    assert (MULTILINGUAL in (question_warning(questions, backbone) or "")) == warned
