"""The wordings of synthetic questions about tables, groups, orders and calculations.

None belongs to a domain. Each is a pattern: `[a|b|]` is one of its parts, drawn with equal chances,
`{slot}` is filled in, and `~` is a space that no noise may split. Of a tuple, one is drawn.
"""

import re

# The last word of a relation whose values identify things, and measure nothing.
IDENTIFIER = re.compile(
    r"(\b(ids?|key|no|num|number|zip|phone|fax|ssn|isbn|extension)|code|\b\w{0,3}[^aeiour\W]id)$"
)
# Each relative date, with the days from a date in it to a suitable today.
RELATIVE_DATES = {
    **dict.fromkeys(("this year", "this month", "this week", "today"), 0),
    **{"last year": 365, "last month": 30, "last week": 7, "last quarter": 91, "yesterday": 1},
    **{"the last 30 days": 9, "the past 6 months": 50, "the last two years": 200},
}

ASK = (
    "[what~are|what~are|what~are|list|list|show|show|show me|give me|give|find|find|return|get"
    "|display|tell me|i need|i would like|can you show|please list|report|print|provide|]"
)
ASK_ONE = "[what~is|what~is|what~is|what's|show|find|give me|return|get|i need|tell me|]"
COMMAND = "[list|list|show|show|show me|give me|find|return|display|get|i want|can you list|]"
ALL = "[the|the|all|all|all the|all of the|our|]"
DISTINCT = "[different|different|distinct|distinct|unique]"

EVERY_MEMBER = (
    f"{ASK} {ALL} {{members}}",
    f"{COMMAND} {ALL} {{members}}",
    "[what|which] {members} [are there|do we have|exist|are listed]",
)
NAMES_OF = (f"{ASK} the names of {ALL} {{members}}", f"{COMMAND} {ALL} {{members}} by~name")
HOW_MANY = (
    "how~many {members} [are there|are there|do we have|exist|are listed|are on record|]"
    " [||||in total|in all]",
    f"[count|count] {ALL} {{members}}",
    f"{ASK_ONE} the [||total] [number|number|count]~of {{members}}",
    "[number~of|total number~of|count~of] {members}",
)
ONE_ATTRIBUTE = (
    f"{ASK} [the|the|all the] {{values}} [of|of|of|for] {{whole}}",
    f"{ASK} [the|the|all] {{values}} [of|of|for] {{whole}}",
)
ATTRIBUTE_OF_ONE: tuple[str, ...] = (f"{ASK_ONE} the {{values}} of {{whole}}",)
OWN_ATTRIBUTE = (f"{ASK} {ALL} {{own}}",)
DISTINCT_VALUES = (
    f"{ASK} [the|all|all the] {DISTINCT} {{values}} [of|of|for|among] {{whole}}",
    "[what|which] [||different] {values} do {whole} have",
)
HOW_MANY_VALUES = (
    f"how~many [{DISTINCT}|{DISTINCT}|] {{values}} do {{whole}} have",
    f"how~many {DISTINCT} {{values}} are there [for|among|in] {{whole}}",
    f"[count|{ASK_ONE}] the number~of {DISTINCT} {{values}} [of|among|across|for] {{whole}}",
    f"how~many {DISTINCT} {{own}} [are there|exist|do we have]",
)

LAST_JOINER = "[ and| and| and| and| and| and| as~well~as]"
COLUMNS = (
    *[f"{ASK} the {{columns}} [of|of|of|for] {{whole}}"] * 5,
    f"{ASK} {{columns}} [of|for] {{whole}}",
    f"{ASK} the {{column}} [of|for] [each|every] {{one}}",
    f"for [each|every] {{one}}, {ASK} [the|its|their] {{column}}",
    f"for {{whole}}, {ASK} [the|their] {{columns}}",
    f"{{question}}? {COMMAND} [the|their] {{columns}}",
    "{members}[:|:|,] {column}",
)
COLUMNS_OF_ONE = (
    *[f"[{ASK}|what~is] the {{column}} [of|of|for] {{whole}}"] * 3,
    f"{ASK} {{whole}}'s {{column}}",
    "{whole} {column}",
)
_WITH = "[and|and|with|along~with|together~with|as~well~as]"
MEMBERS_AND_COLUMNS = (
    *[f"{COMMAND} {{whole}} {_WITH}~their {{columns}}"] * 3,
    f"{COMMAND} [each|every] {{one}} {_WITH}~[its|its|their|the] {{column}}",
    f"{COMMAND} {{whole}}, [including|showing|with|with] [the|their] {{columns}}",
    "{question}, and what [are|is] their {columns}",
    "{members} [and|and their|with~their] {column}",
    f"{ASK} the [name|names][ and|,] {{columns}} of {{whole}}",
)
NEIGHBOURS_VALUE = (
    *("{neighbour} {value}", "{neighbour} {value}", "{neighbour}'s {value}"),
    "{value} of [the|their] {neighbour}",
)
EVERYTHING = (
    f"{COMMAND} [all|all the|the full|the complete] [information|details|data|info]"
    " [about|on|for|of] {whole}",
    "[tell me|show|show me|give me|list] everything [about|on|we know about] {whole}",
    "[what do we know~about|tell~me~about|describe|details of|info on] {whole}",
    "[show|list|display] all~[fields|columns|attributes] [of|for] {whole}",
)

# Of groups, or of members beside a total of their neighbours.
_EACH = "[for~each|for~each|in~each|of~each|per|per|by|by|for~every|grouped~by|broken~down~by]"
TOTALS_BY = (
    *[f"{ASK_ONE} the {{totals}} {_EACH} {{key}}"] * 4,
    "{totals} [per|by] {key}",
    f"[for~each|for~each|for~every|in~each|per] {{key}}, {ASK_ONE} the {{totals}}",
    f"{COMMAND} [each|every] {{key}} {_WITH}~[the|its] [||corresponding] {{totals}}",
    f"{COMMAND} [the|all|the different] {{keys}} {_WITH}~[the|their] {{totals}} [||for each]",
    "[break~down|give me a breakdown of|summarise] the {totals} by {key}",
)
COUNTS_BY = (
    "how~many {members} [are there|do we have|are there|] [for~each|in~each|per|per|by] {key}",
    "how~many {members} [does each {key} have|belong to each {key}|are in each {key}]",
    "[for|in]~each {key}, how~many {members} [are there|does it have|do we have]",
    f"count [the|] {{members}} {_EACH} {{key}}",
    "[what is the|show the|] [distribution|breakdown] of {members} [by|across] {key}",
    f"{COMMAND} [the|all] {{keys}} and how~many {{members}} [each has|they have|there are in each]",
    "group [the|] {members} by {key} and count them",
)
TOTALS_BY_PERIOD = (f"[{ASK_ONE} the|] {{period}} {{totals}}",)
LABELLED_TOTALS = (
    f"{ASK} the {{labels}}[ and|, and] [the|] {{totals}} [for|of]~each {{key}}",
    f"for~each {{key}}, {ASK} [the|its] {{labels}} and [the|] {{totals}}",
    f"{ASK} the {{labels}} of [each|every] {{key}} {_WITH}~[the|its] {{totals}}",
)
CHOSEN_WITH_TOTALS = (
    f"{COMMAND} {{whole}}[,|] {_WITH}~[the|their] {{totals}}",
    "{question}, and what is [the|their] {totals}",
    f"{{question}}? {COMMAND} the {{totals}} [for~each|for~each one|of~each]",
)
CHOSEN_WITH_COUNTS = ("{question}, and how~many [|do they have|does each have|are there]",)
CHOSEN_WITH_LABELS = (
    f"{ASK} the {{labels}} and [the|] {{totals}} [of|for] {{whole}}",
    f"{{question}}? {COMMAND} the {{labels}} and [the|] {{totals}}",
)
TOTALS = (
    *[f"[{ASK_ONE}|what~are] the {{totals}} [of|of|for|among|across] {{whole}}"] * 4,
    f"for {{whole}}, {ASK_ONE} the {{totals}}",
)
TOTALS_ALONE = (f"[{ASK_ONE}|what~are] the {{totals}}",)
PERIODS = {"year": "[yearly|annual]", "month": "monthly", "year and month": "monthly"}
DATE_PARTS = {
    "year": "[year|year of {date}|{date} year]",
    "month": "[month|month of {date}|calendar month|{date} month]",
    "year and month": "[month|month|year and month|month of {date}]",
}

COUNT = "[number~of {things}|number~of {things}|count~of {things}|total number~of {things}]"
SHORT_COUNT = "{thing} count"
AGGREGATES = {
    "sum": "[total|total|total|sum~of|sum~of the|combined]",
    "average": "[average|average|average|mean]",
    "maximum": "[maximum|maximum|highest|largest|max|greatest]",
    "minimum": "[minimum|minimum|lowest|smallest|min]",
}
DATE_AGGREGATES = {"maximum": "[latest|last|most~recent]", "minimum": "[earliest|first]"}
ARITHMETIC = {
    "sum": "[{left} plus {right}|sum~of {left} and {right}|{left} and {right} combined]",
    "difference": "[{left} minus {right}|[difference|difference|gap] between {left} and {right}]",
    "product": "[{left} times {right}|{left} multiplied~by {right}|product~of {left} and {right}]",
    "ratio": "[{left} divided~by {right}|ratio~of {left} to {right}|{left} per {right}]",
    "percentage": "{left} as a percentage of {right}",
}
DAYS_BETWEEN = "[difference in days between|gap between|time difference between] {right} and {left}"
SPREAD = (
    "[range of {value}|{value} range|spread of {value}|[difference|gap] between the"
    " [highest and lowest|maximum and minimum|largest and the smallest] {value}]"
)
PERCENTAGE = (
    "what [percentage|percent|share] of [|all|the] {all} {asked}",
    f"{ASK_ONE} the [percentage|share] of {{members}}",
)
HOW_MUCH_MORE = (
    f"{ASK_ONE} the difference [in|of] {{value}} between {{first}} and {{second}}",
    "how~much [higher|larger|greater] is the {value} of {first} than [that of|] {second}",
    "how~much~more {value} does {first} have than {second}",
)

_SORTED = "[sorted|sorted|ordered|ordered|ranked|arranged|and sort them|and order them]~by"
_FIRST = "[, {first}~first|, {first}~first|, from {first}~to~{last}|, starting~with~the {first}]"
ORDER_BY = {
    False: (
        *[f"[|,] {_SORTED} [|the|their] {{key}}"] * 2,
        " in [ascending|ascending|increasing|]~order [of|by] [|their] {key}",
        f"[|,] {_SORTED} {{key}} [ascending|in ascending~order|in increasing~order|asc]",
        f" [{_SORTED}|by] {{key}}{_FIRST}",
    ),
    True: (
        *[" in [descending|descending|decreasing|reverse]~order [of|by] [|their] {key}"] * 2,
        f"[|,] {_SORTED} {{key}} [descending|in descending~order|in decreasing~order|desc]",
        *[f" [{_SORTED}|by] {{key}}{_FIRST}"] * 2,
    ),
}
FIRST_BY = ", {first}~{key}~first"
# Where the key goes without saying.
ORDER = {
    False: (_FIRST, "[|,] [|sorted] in [ascending|increasing]~order"),
    True: (_FIRST, _FIRST, "[|,] [|sorted] in [descending|decreasing]~order"),
}
ALPHABETICAL = {
    False: "[ in alphabetical~order| in alphabetical~order| alphabetically|, sorted alphabetically"
    "|, sorted from A~to~Z| in ascending alphabetical~order]",
    True: "[ in [reverse|descending] alphabetical~order|, sorted from Z~to~A]",
}
CHRONOLOGICAL = {False: " in chronological~order", True: " in reverse chronological~order"}
# The words for the two ends of an order, the high one first.
ENDS = {
    "general": (("highest", "lowest"), ("largest", "smallest"), ("high", "low"), ("most", "least")),
    "counts": (("most", "fewest"), ("highest", "lowest"), ("most", "least")),
    "dates": (("newest", "oldest"), ("latest", "earliest"), ("most recent", "earliest")),
}
FREQUENT = {
    True: "most~[common|common|frequent|popular]",
    False: "least~[common|common|frequent|popular]",
}

TEXT_TESTS = {
    "contains": (*["contains, contain, containing"] * 3, "includes, include, including"),
    "starts with": (
        "starts with, start with, starting with",
        "begins with, begin with, beginning with",
    ),
    "ends with": ("ends with, end with, ending with", "ends in, end in, ending in"),
}
LETTER, FRAGMENT = "[the letter|the letter|letter|]", "[||||the word|the text|the substring]"
RANGE = "[between {low} and {high}|between {low} and {high}|from {low} to {high}]"
THE_AVERAGE = "[the average|the average|average|the mean|the average {value}|the overall average]"
# By whether the test is against the extreme that is hardest to pass.
QUANTIFIERS = {True: "[all|every one of|all of]", False: "[any of|some of|any one of]"}
EXCEPT = "[except|except for|excluding|other~than|apart~from|but not]"
BOTH = "[both|both|both|] {first} [and|and|and|and also|as~well~as] {second}"
SHARED = "[shared by|common to|found among] {both}"
OR = "[ or | or |, or ]"
HAVE_NO = "[have~no|do~not have any|don't have any|have never had] {things}"
WITH_NO = "[with~no|without|without any] {things}"
AMOUNTS = {
    ">": "[more~than|more~than|over]~{number}",
    ">=": "[at~least~{number}|at~least~{number}|{number}~or~more|no~fewer~than~{number}]",
    "<": "[fewer~than|less~than|under]~{number}",
    "<=": "[at~most~{number}|{number}~or~fewer|no~more~than~{number}]",
    "=": "[exactly|exactly|only|] {number}",
}
