"""English for a plan: a line for each step, a label for its result, and its columns' headings."""

from __future__ import annotations

from collections import Counter
from typing import assert_never

from hoptrail.english.meanings import plan_phrase
from hoptrail.english.relation_words import in_number
from hoptrail.graph.terms import Quantity, Term
from hoptrail.plans import steps
from hoptrail.plans.legal.grammar import Grammar
from hoptrail.plans.parts import paths, words
from hoptrail.plans.phrasing.paths import PathPhrases
from hoptrail.plans.steps import Plan, Step
from hoptrail.plans.steps.base import Layout
from hoptrail.plans.tables import forms
from hoptrail.plans.tables.columns import headings
from hoptrail.plans.tables.expressions import Ends, Expression, hops_of, is_constant, kind_of

_KEEP = "keep those "
_LONGEST_LABEL = 160


class Phrasing:
    """Words the plans of one graph for people.

    Args:
        grammar: That of the graph.
    """

    def __init__(self, grammar: Grammar) -> None:
        self._graph, self.paths = grammar.graph, PathPhrases(grammar)

    def lines(self, plan: Plan) -> tuple[str, ...]:
        """Return a line for each step but Stop.

        Args:
            plan: Finished or not.
        """
        return tuple(filter(None, (self.line(step, plan) for step in plan)))

    def line(self, step: Step, plan: Plan = ()) -> str:
        """Return a step's line, such as "keep those that border Peru". That of Stop is "".

        Args:
            step: Any step.
            plan: Its plan, by which a Follow names its start, or the set that it excludes.
        """
        graph, phrases = self._graph, self.paths
        match step:
            case steps.Start():
                return f"start at {self._start(step, 'every ')}"
            case steps.Follow(hop, exclude):
                line = f"go to {phrases.own((hop,))}"
                start, second = (*plan[:2], None, None)[:2]
                if second is step and isinstance(start, steps.Start) and not start.instances:
                    line = f"go to the {phrases.ends(hop, self._start(start), plural=False)}"
                if exclude is None:
                    return line
                if isinstance(earlier := plan[exclude], steps.Start):
                    return f"{line}, except {self._start(earlier, 'every ')}"
                return f"{line}, except the results of step {exclude + 1}"
            case steps.Keep() | steps.Match() | steps.KeepIf():
                return _KEEP + self._condition(step)
            case steps.Either(condition):
                return "or " + self.line(condition).removeprefix("keep ")
            case steps.Top(order, first, last):
                meaning = "largest" if order.descending else "smallest"
                best = words.ranking(meaning, order.kind) + " total" * (order.by == "sum")
                best = plan_phrase(meaning, "counts") if order.by == "count" else best
                return words.places(first, last, f"{best} {phrases.noun(order.path)}")
            case steps.Combine(_, other):
                line = step.words(graph, plan)
                return line.replace(words.other_plan(graph, other), f"({self.label(other)})", 1)
            case steps.Group(path, unit):
                return f"group them by {f'the {unit} of ' if unit else ''}{phrases.own(path)}"
            case steps.Reduce(_, path) if path:
                line = step.words(graph, plan)
                before, _, after = line.rpartition(words.path(graph, path))
                before = before if phrases.is_noun(path) else before.replace("their", "the")
                return before + phrases.noun(path) + after
            case steps.Column(expression) | steps.Sort(expression) | steps.TopBy(expression):
                line = step.words(graph, plan)
                before, found, after = line.rpartition(forms.expression_words(graph, expression))
                return before + self.expression(expression) + after if found else line
            case steps.During() | steps.Everything() | steps.Reduce() | steps.Stop():
                return step.words(graph, plan)
            case _:
                assert_never(step)

    def expression(self, expression: Expression, brief: bool = False) -> str:
        """Return an expression as a noun phrase, without an article.

        Args:
            expression: Any.
            brief: As a column's heading has it.
        """
        return forms.expression_words(
            self._graph,
            expression,
            brief,
            lambda path: self.paths.noun(path, brief),
            lambda plan: f"(the {self.label(plan)})",
        )

    def headings(self, plan: Plan, layout: Layout) -> tuple[str, ...]:
        """Return a table's headings, no two of which are the same.

        Args:
            plan: A finished plan.
            layout: That of its result. It has columns or facts.
        """
        found, seen = headings(self._graph, plan, layout), Counter[str]()
        for at, column in enumerate(layout.columns):
            if any(hop.direction != "forward" for hop in hops_of(column)):
                found[at] = self.expression(column, brief=True)
            seen[heading := found[at]] += 1
            found[at] = heading if seen[heading] == 1 else f"{heading} ({seen[heading]})"
        return tuple(found)

    def label(self, plan: Plan) -> str:
        """Return a short noun phrase for what a plan returns, such as "area of Peru".

        Args:
            plan: Finished or not. Orders and exclusions are left out.
        """
        label, plural, named, grouped, shown = "", False, False, "", list[Expression]()
        for number, step in enumerate(plan):
            owner = label if named else f"the {label}"
            match step:
                case steps.Start(_, instances):
                    label, plural, named = self._start(step), instances, not instances
                    continue
                case steps.Follow(hop):
                    label = self.paths.ends(hop, owner, plural)
                    plural, grouped = not self.paths.is_noun((hop,)), ""
                case steps.Group(path, unit):
                    key = f"{unit} of " * bool(unit) + self.paths.noun(path, brief=True)
                    label, grouped = f"{key} of {owner}", f"{owner} by {key}"
                case steps.Column(expression):
                    shown.append(expression)
                    continue
                case steps.Everything():
                    label = f"all that is known of {owner}"
                case steps.Reduce("count"):
                    label = f"number of {label}"
                case steps.Reduce("exists"):
                    label = f"whether there are any {label}"
                case steps.Reduce(reduction, path):
                    function = "total" if reduction == "sum" else reduction
                    label = f"{function} {self.paths.noun(path, brief=True)} of {owner}"
                case steps.Sort() | steps.Stop():
                    continue
                case _:
                    before = plan[number - 1]
                    said = isinstance(before, steps.Follow) and not self.paths.is_noun(before.hops)
                    clause = self._narrowing(step, said or isinstance(before, steps.Condition))
                    label, grouped = label + clause, grouped and grouped + clause
            named = False
        if shown and shown != [Ends()]:
            *others, last = (self.expression(column, brief=True) for column in shown)
            columns = f"{', '.join(others)} and {last}" if others else last
            summed = grouped and not all(map(is_constant, shown))
            label = f"{columns} of {grouped if summed else label if named else f'the {label}'}"
        return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"

    def _narrowing(self, step: Step, after_clause: bool) -> str:
        """Return what a filter or a Combine adds to a label."""
        line = self.line(step)
        if isinstance(step, steps.Either):
            return " or " + line.removeprefix("or those ")
        if not line.startswith(_KEEP):
            return f" ({line.removeprefix('keep ')})"
        joined = after_clause and isinstance(step, steps.Condition)
        return (" and " if joined else " ") + line.removeprefix(_KEEP)

    def _start(self, step: steps.Start, every: str = "") -> str:
        if not step.instances:
            return words.terms(self._graph, step.terms)
        return every + self._types(step.terms, plural=not every)

    def _types(self, types: tuple[Term, ...], plural: bool) -> str:
        names = words.terms(self._graph, types).split(" or ")
        return " or ".join(in_number(name, plural) for name in names)

    def _condition(self, step: steps.Keep | steps.Match | steps.KeepIf) -> str:
        graph, phrases = self._graph, self.paths
        if isinstance(step, steps.KeepIf):
            kind = kind_of(graph.schema, step.left) or "number"
            test = {"=": "is", "!=": "is not"}.get(step.test)
            test = test or f"is {words.ranking(step.test, kind)}"
            left, right = self.expression(step.left), self.expression(step.right)
            article = "" if isinstance(step.right, Quantity) or right.startswith("(") else "the "
            return f"whose {left} {test} {article}{right}"
        if isinstance(step, steps.Match):
            tested = phrases.noun(step.path) if step.path else "name"
            test = steps.Match((), step.test, step.text, step.negated).words(graph, ())
            test = test.removeprefix(f"{_KEEP}whose name ")
            return f"{'whose' if phrases.is_noun(step.path) else 'where the'} {tested} {test}"
        operand = step.operand
        if operand is None:
            return phrases.having(step.path, step.negated)
        if isinstance(operand, tuple):
            end = "of the type " * (step.test == "is a") + words.terms(graph, operand)
        elif isinstance(operand, steps.ValueOf):
            end, kind = words.terms(graph, operand.terms), paths.path_kind(graph, step.path)
            test = "the same as" if step.comparison == "=" else words.ranking(step.test, kind)
            end = f"{test} that of {end}"
        elif step.comparison != "=":
            end = f"{words.ranking(step.comparison, operand.kind)} {operand.text}"
        else:
            inside = "within " if operand.kind == "number" else "in "
            end = inside * (operand.high > operand.low) + operand.text
        return phrases.clause(step.path, end, step.negated)
