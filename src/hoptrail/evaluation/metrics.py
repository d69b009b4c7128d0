"""The metrics, each under its own name: for one question, and over many."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from hoptrail.evaluation.matching import Aliases, Key, Predicted, gold_keys, predicted_keys
from hoptrail.questions.record import Question, Reference
from hoptrail.questions.rows import GoldRows, Rows, RowScore

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the)\b")


@dataclass(frozen=True, slots=True)
class QuestionScore:
    """One question's scores, as fractions. Each is the best over the accepted answer sets.

    Attributes:
        precision: The share of distinct predicted answers that are right, in the set of best F1.
        recall: The share of that set's distinct answers that were predicted.
        exact: The predicted set equals an accepted set.
        hits_at_1: The first answer is right.
        hits: Any answer is right.
        substring_hit: RoG's Hit.
        substring_f1: RoG's F1. Its precision has no cap, so it can exceed 1.
        execution_accuracy: The distinct rows equal an accepted table's, by `GoldRows.same`.
    """

    f1: float = 0.0
    precision: float = 0.0
    recall: float = 0.0
    exact: float = 0.0
    hits_at_1: float = 0.0
    hits: float = 0.0
    substring_hit: float = 0.0
    substring_f1: float = 0.0
    execution_accuracy: float = 0.0


_WRONG = QuestionScore()
_RIGHT = QuestionScore(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)


def score_answers(
    predicted: Sequence[Predicted] | None,
    question: Question,
    aliases: Aliases | None = None,
    rows: Rows | None = None,
) -> QuestionScore:
    """Score ranked answers against a labelled question.

    Where the question has `rows`, and either side has several columns, each metric is judged on
    whole rows. Otherwise only execution accuracy is.

    Args:
        predicted: None where the system declined or failed. That scores zero, even where the right
            answer is none.
        question: It must have `answers`.
        aliases: Gives the other names of a predicted node, by its id.
        rows: The reply's table, if it is one. `predicted` is then its first column.
    """
    if question.answers is None:
        raise ValueError(f"question {question.id} has no answers to score against")
    if predicted is None:
        return _WRONG

    def table() -> Rows:
        return [(item._asdict(),) for item in predicted] if rows is None else rows

    if question.rows is not None and any(t and len(t[0]) > 1 for t in (question.rows, rows)):
        return _score_rows(GoldRows(question).score(table()))
    score = _score_sets(predicted, (question.answers, *question.alt_answers), aliases)
    if question.rows is None and not score.exact:  # which is the looser test, so this is wrong too
        return score
    return replace(score, execution_accuracy=float(GoldRows(question).same(table())))


def _score_rows(score: RowScore) -> QuestionScore:
    return QuestionScore(
        f1=score.f1,
        precision=score.precision,
        recall=score.recall,
        exact=float(score.f1 == 1),
        hits_at_1=float(score.first_right),
        hits=float(score.any_right),
        substring_hit=float(score.any_right),
        substring_f1=score.f1,
        execution_accuracy=float(score.f1 == 1),
    )


def _score_sets(
    predicted: Sequence[Predicted], accepted: Sequence[Sequence[Reference]], aliases: Aliases | None
) -> QuestionScore:
    if not predicted:
        return _WRONG if all(accepted) else _RIGHT

    distinct = _distinct(predicted_keys(item, aliases) for item in predicted)
    spellings = [_spelling(item) for item in predicted]
    scores = [_score_set(distinct, spellings, gold) for gold in accepted]
    apart = ("hits_at_1", "substring_hit", "substring_f1")  # each takes its own best set
    maxima = {metric: max(getattr(score, metric) for score in scores) for metric in apart}
    return replace(max(scores, key=lambda score: score.f1), **maxima)


def summarise(scores: Sequence[QuestionScore]) -> dict[str, float]:
    """Return the number of questions, and each metric over all of them as a percentage.

    Args:
        scores: One for each question. With none, every metric is 0.
    """

    def mean(metric: str) -> float:
        return 100 * fmean(getattr(score, metric) for score in scores) if scores else 0.0

    return {
        "questions": len(scores),
        **{metric: mean(metric) for metric in ("f1", "exact", "hits_at_1", "hits")},
        "execution_accuracy": mean("execution_accuracy"),
        "f1_of_means": _harmonic_mean(mean("precision"), mean("recall")),
        **{name: mean(name) for name in ("precision", "recall", "substring_hit", "substring_f1")},
    }


def summarise_by_tag(
    questions: Sequence[Question], scores: Sequence[QuestionScore]
) -> dict[str, dict[str, float]]:
    """Return a summary for each tag, sorted by name. A question counts under all its tags."""
    tagged = defaultdict(list)
    for question, score in zip(questions, scores, strict=True):
        for tag in set(question.tags):
            tagged[tag].append(score)
    return {tag: summarise(tagged[tag]) for tag in sorted(tagged)}


def _score_set(
    predicted: list[set[Key]], spellings: list[str], gold: Sequence[Reference]
) -> QuestionScore:
    if not gold:
        return _WRONG
    expected = _distinct(map(gold_keys, gold))
    given: set[Key] = set().union(*predicted)
    wanted: set[Key] = set().union(*expected)
    right = [not wanted.isdisjoint(keys) for keys in predicted]
    precision = fmean(right)
    recall = fmean(not given.isdisjoint(keys) for keys in expected)
    found = _rog_matches(spellings, given, gold)
    return QuestionScore(
        f1=_harmonic_mean(precision, recall),
        precision=precision,
        recall=recall,
        exact=float(precision == recall == 1),
        hits_at_1=float(right[0]),
        hits=float(any(right)),
        substring_hit=float(found > 0),
        substring_f1=_harmonic_mean(found / len(spellings), found / len(gold)),
    )


def _distinct(answers: Iterable[list[Key]]) -> list[set[Key]]:
    """Return each distinct answer's keys, in order of first appearance."""
    merged: dict[tuple[Key, ...], set[Key]] = defaultdict(set)
    for keys in answers:
        merged[tuple(keys[:1])].update(keys)
    return list(merged.values())


def _rog_matches(spellings: list[str], given: set[Key], gold: Sequence[Reference]) -> int:
    """Count the gold answers, with repeats, that occur anywhere in the predictions' joined text.

    RoG's rule knows only names. An id, a number or a yes or no has to match as a whole.
    """
    text = _rog_normalise(" ".join(spellings))
    whole = set(map(_rog_normalise, spellings))  # spares most searches of a long text
    return sum(
        (name := _rog_normalise(answer)) in whole or name in text
        if isinstance(answer, str)
        else not given.isdisjoint(gold_keys(answer))
        for answer in gold
    )


def _rog_normalise(text: str) -> str:
    return " ".join(_ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split())


def _spelling(item: Predicted) -> str:
    if isinstance(item.value, bool):
        return "yes" if item.value else "no"
    if isinstance(item.value, float):
        return str(item.value).removesuffix(".0")
    return str(next((part for part in (item.name, item.value, item.id) if part is not None), ""))


def _harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0
