"""A graph of booleans, durations and long numbers, and plans with their right answers on it."""

from hoptrail.graph.iris import XSD
from hoptrail.graph.protocol import Order
from hoptrail.graph.terms import Hop, Literal, Node, Quantity
from hoptrail.plans.execution import execute
from hoptrail.plans.steps import Follow, Keep, Reduce, Start, Stop, Top, ValueOf

EX = "http://example.org/"
TURTLE = f"""\
@prefix : <{EX}> .
@prefix xsd: <{XSD}> .
:ash a :Job ; :on "true"^^xsd:boolean ; :takes "PT2H50M"^^xsd:duration ;
    :serial "9007199254740992"^^xsd:long ; :rate 1.0 .
:elm a :Job ; :on "1"^^xsd:boolean ; :takes "PT117M"^^xsd:dayTimeDuration ;
    :serial "9007199254740993"^^xsd:long ; :rate 1.000000000000000001 .
:fir a :Job ; :on "false"^^xsd:boolean ; :takes "P1M"^^xsd:yearMonthDuration ;
    :serial 12 ; :rate 0.999999999999999999 .
:oak a :Job ; :on "0"^^xsd:boolean ; :takes "PT1H57M"^^xsd:duration ;
    :serial -9007199254740993 .
:yew a :Job ; :takes "P30D"^^xsd:duration ; :serial -9007199254740992 .
"""
ON, TAKES, SERIAL, RATE = ((Hop(EX + name),) for name in ("on", "takes", "serial", "rate"))
JOBS = Start((Node(EX + "Job"),), instances=True)
TRUE, FALSE = (Literal(text, XSD + "boolean") for text in ("true", "false"))
TWO_HOURS = Quantity("duration", 7200.0, 7200.0, "2 hours")


def number(digits):
    return Quantity("number", float(digits), float(digits), digits, digits)


def kept(path, test, operand):
    return JOBS, Keep(path, test, operand), Stop()


def ranked(path, descending, place=1, kind="number", by="value"):
    return JOBS, Top(Order(path, by, descending, kind), place, place), Stop()


CASES = [
    (kept(ON, "=", (TRUE,)), {"ash", "elm"}),
    ((Start((FALSE,)), Follow(ON[0].reverse()), Stop()), {"fir", "oak"}),
    ((JOBS, Follow(ON[0]), Reduce("count")), 2),
    (ranked(TAKES, True, kind="duration"), {"fir"}),
    (ranked(TAKES, True, 3, kind="duration"), {"ash"}),
    (ranked(TAKES, False, kind="duration"), {"elm", "oak"}),
    (ranked(TAKES, True, 2, kind="duration", by="sum"), {"yew"}),
    (kept(TAKES, "<", TWO_HOURS), {"elm", "oak"}),
    (kept(TAKES, ">", ValueOf((Node(EX + "ash"),))), {"fir", "yew"}),
    ((JOBS, Keep(ON, "=", (TRUE,)), Reduce("sum", TAKES)), 60 * (170 + 117)),
    ((JOBS, Keep(TAKES, "<", TWO_HOURS), Reduce("average", TAKES)), 60 * 117),
    (ranked(SERIAL, True), {"elm"}),
    (ranked(SERIAL, True, 2), {"ash"}),
    (ranked(SERIAL, False), {"oak"}),
    (kept(SERIAL, ">", number("9007199254740992")), {"elm"}),
    (kept(SERIAL, "=", number("9007199254740993")), {"elm"}),
    (kept(SERIAL, "<=", number("-9007199254740993")), {"oak"}),
    (kept(SERIAL, ">", ValueOf((Node(EX + "ash"),))), {"elm"}),
    ((JOBS, Reduce("maximum", SERIAL)), {"9007199254740993"}),
    ((JOBS, Keep(SERIAL, "=", number("12")), Reduce("sum", SERIAL)), 12),
]
AS_SPELLED = [
    ((JOBS, Reduce("maximum", TAKES)), {"P1M"}),
    (ranked(RATE, True), {"elm"}),
    (ranked(RATE, False), {"fir"}),
    (kept(RATE, "=", Quantity("number", 1.0, 1.0, "1")), {"ash"}),
]


def answer(graph, plan):
    """Return a plan's number, or the last parts of its members."""
    result = execute(graph, plan)
    if result.members is None:
        return result.value
    terms = graph.members(result.members, 100).items
    return {t.text if isinstance(t, Literal) else t.id.removeprefix(EX) for t in terms}
