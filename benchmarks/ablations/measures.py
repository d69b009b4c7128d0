"""What a trained model is scored by: its answers, and the measures of each paper's own claims."""

import random
from itertools import pairwise
from statistics import fmean

import numpy as np

from hoptrail.answering.ranking import plan_probabilities, propose_plans, rank
from hoptrail.answering.trail import answers_of
from hoptrail.diagnosis.analyses.geometry import diversity
from hoptrail.errors import InputError
from hoptrail.evaluation.evaluator import aliases
from hoptrail.evaluation.matching import Predicted
from hoptrail.evaluation.metrics import score_answers
from hoptrail.evaluation.target import EXACT, Target
from hoptrail.plans.structure import structure, word_structure
from hoptrail.search.mcts import tree_search
from hoptrail.search.tree import Tree, with_ancestors
from hoptrail.search.workers import batches_by_length
from hoptrail.training.fdport.search import ExampleSearch

PROBED = 150  # test questions, on which ΔQ and diversity are measured
SIMULATIONS = 3  # under each of two steps
PATHS = 3  # whose diversity is measured


class Scorer:
    """Scores any model on the same questions.

    Args:
        pilot: An answerer. It finds right plans for some test questions, and a wrong step beside
            each of their steps: the one that it likes best.
        settings: The pilot's.
        splits: The questions, with the gold plans of those that have queries.
        confusable: Structures, whose questions are scored apart.
        probing: Measure ΔQ and diversity.
    """

    def __init__(self, pilot, settings, splits, confusable, probing):
        self.splits, self.forks = splits, {}
        self.confusable = {
            item.question.id
            for items in splits.values()
            for item in items
            if item.gold and structure(pilot.grammar, item.gold) in confusable
        }
        asked = random.Random(0).sample(splits["test"], PROBED * probing)
        for _, item, _ in ExampleSearch(pilot, settings, True, "probe").run(asked, 1e18):
            if item.f1 >= EXACT:
                space = pilot.space(item.question)
                tree = Tree(space, pilot.policy.read([space])[0])
                self.forks[item.question.id] = list(_forks(tree, item.plans))

    def score(self, answerer, split):
        """Return the mean of each measure, over the questions that it applies to."""
        items, found = self.splits[split], {}
        for job in batches_by_length([item.question.text for item in items], 64, 0):
            spaces = {}
            for item in map(items.__getitem__, job):
                try:
                    spaces[item] = answerer.space(item.question)
                except InputError:
                    for name in ("f1", "exact", "hits_at_1"):
                        found.setdefault(name, []).append(0.0)
            scorers = answerer.policy.read(list(spaces.values()))
            for (item, space), scorer in zip(spaces.items(), scorers, strict=True):
                for name, value in self._measures(answerer, item, space, Tree(space, scorer)):
                    found.setdefault(name, []).append(value)
        return {name: fmean(values) for name, values in sorted(found.items())}

    def _measures(self, answerer, item, space, tree):
        """Yield one question's names and values. Known plans play no part in its answer."""
        graph, question, search = answerer.graph, item.question, answerer.settings
        plans = propose_plans(tree, search)
        ranked = [candidate.state for candidate in rank(tree, plans, search)]
        answers = [Predicted(**x) for x in answers_of(graph, ranked[0]).items] if ranked else None
        score = score_answers(answers, question, aliases(graph, question))
        yield from ((name, 100 * getattr(score, name)) for name in ("f1", "exact", "hits_at_1"))
        if question.id in self.confusable:
            yield "confusable_f1", 100 * score.f1
        if item.gold:
            gold = tree.walk(item.gold)
            sure = (
                gold in plans and plan_probabilities(tree, plans, search)[plans.index(gold)] > 0.9
            )
            yield "gold_above_0.9", 100 * sure
        if question.id not in self.forks:
            return
        if len(ranked) > 1:
            worded = [word_structure(graph, state.plan) for state in ranked[:PATHS]]
            yield "diversity", diversity(np.array(answerer.policy.embed(worded)))
        target = Target(space, answerer.linker, question)
        for depth, (before, *steps) in enumerate(self.forks[question.id], 1):
            right, wrong = (tree.walk((*before, step)) for step in steps)
            if right and wrong:
                gap = _q(tree, right, target, search) - _q(tree, wrong, target, search)
                yield from (("delta_q", gap), (f"delta_q_{min(depth, 3)}", gap))
                yield "delta_v", right.value - wrong.value


def _forks(tree, plans):
    """Yield, after each of the first plan's steps: those steps, the next one and a wrong one."""
    known = [branch for branch in map(tree.walk, plans) if branch]
    good = set(with_ancestors(known))
    for parent, child in pairwise(known[0].path()[1:] if known else ()):
        choices = np.argsort(-tree.expand(parent).log_probs).tolist()
        wrong = next((i for i in choices if parent.children.get(i) not in good), None)
        if wrong is not None:
            yield parent.state.plan, child.state.legal_step.step, parent.legal_steps[wrong].step


def _q(tree, branch, target, search):
    """Return the mean F1 that tree search reaches from a branch, with the policy as its prior."""
    if branch.state.finished:
        return target.answer_f1(branch.state)
    root, tree.root = tree.root, branch
    rng = random.Random(0)
    outcomes = tree_search(tree, lambda end: target.answer_f1(end.state), SIMULATIONS, search, rng)
    tree.root = root
    return fmean([reward for _, reward in outcomes] or [0.0])
