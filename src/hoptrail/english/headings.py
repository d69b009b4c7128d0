"""English words in the names of tables and columns, by what they say of keys and of rows' names.

Nouns are listed in the singular.
"""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Last words of a column of identifiers. The first kind identifies nothing but rows.
ID_WORDS = _words("id ids key uuid guid pk fk sk identifier")
CODE_WORDS = _words("code cd no num nbr nr number ref reference")
# Identifiers that are issued outside any one database.
STANDARD_CODES = _words("asin doi ean iata iban icao isbn isin issn sku slug ssn upc uri iri vin")
# Words that end as `custid` and `flightno` do.
FALSE_KEYS = _words(
    """acid amino android avoid casino covid fluid grid hockey hybrid invalid lipid liquid monkey
    paid piano prepaid rapid solid turkey unpaid valid void volcano whiskey"""
)
# Words of a table's name that say nothing of its rows.
TABLE_AFFIXES = _words(
    "all data dataset dim export fact list lk lkp lookup lu master raw ref stg t table tb tbl"
)
# Words after a noun that tell two references to it apart, as in `airport_from`.
POSITION_WORDS = _words("a b from to via src dst source target origin destination one two")
# Words that make a column a quantity or a flag, as in `total_staff` and `is_manager`.
QUANTITY_WORDS = _words(
    "amount average avg count has is max mean min n no num number per sum total"
)
# Nouns whose numbers are amounts, even beside a table of that name.
AMOUNT_NOUNS = _words(
    """age attendance balance budget cost crew discount faculty fee income inventory payment
    personnel point population price quantity rank ranking rate rating revenue salary score staff
    stock tax weight"""
)

# A column with one of these refers to a row of its own table. The first kind puts rows in order.
ORDER_ROLES = _words(
    """child next original parent preceding predecessor prereq prerequisite prev previous reply root
    successor superior"""
)
SELF_ROLES = ORDER_ROLES | _words("duplicate following related similar")
# A column with one of these refers to a person: one who works for the data's owner, or anyone.
STAFF_ROLES = _words(
    """adviser advisor agent approver assignee assistant boss cashier chair clerk coach dean
    director employee engineer handler head instructor lead leader lecturer manager mentor mgr
    officer operator prof professor rep reports representative salesman salesperson staff supervisor
    teacher technician tutor"""
)
PERSON_ROLES = _words(
    """author buyer captain contact creator editor father female followed followee follower friend
    husband loser male mother organizer owner partner person president receiver recipient referrer
    reporter requester reviewer secretary seller sender sibling spouse treasurer user wife winner"""
)
# Those roles that people have towards others of their own kind.
PEER_ROLES = _words(
    """boss father follower friend husband lead leader manager mentor mgr mother partner referrer
    reports sibling spouse supervisor wife"""
)
# What tables of people are called.
STAFF_NOUNS = _words(
    """agent coach crew doctor emp employee faculty instructor manager nurse officer personnel
    physician professor rep representative salesperson staff teacher technician user worker"""
)
PERSON_NOUNS = STAFF_NOUNS | _words(
    """actor athlete author candidate client contact customer guest individual member passenger
    patient person player student subscriber visitor"""
)

NAME_WORDS = _words("name nm")
TITLE_WORDS = _words("title headline caption label")
# Words before "name" that leave it the row's own.
NAME_QUALIFIERS = _words("common complete display english entity full node official primary")
FIRST_NAMES = _words("firstname fname givenname forename namefirst personalname first")
LAST_NAMES = _words("lastname lname familyname surname namelast last")
ORGANIZATION_NOUNS = _words("business company firm org organisation organization")
# Words before "name" that make it a part of a name, or another's.
OTHER_NAMES = _words(
    "alias alt alternate billing contact file host login maiden middle nick ship shipping user"
)
# Rows that record an event or a connection, and have no name of their own.
UNNAMED_NOUNS = _words(
    """address appointment assignment attendance booking claim delivery enrollment enrolment history
    invoice line log order payment purchase rating receipt rental reservation review sale shipment
    transaction transfer visit"""
)
# Last words of a table's name that leave it to the word before to say what the rows are.
RECORD_NOUNS = _words("detail entry header info information profile record")
# Columns of text that say something of a row without naming it.
ATTRIBUTE_NOUNS = _words(
    """abstract addr address age amount bio body category city class color colour comment content
    country county currency date day desc descr description detail email fax gender image info level
    line link location mail message method mobile month nationality note password path period phone
    photo picture place position postcode price province rank reason region remark result role score
    season sex state status street summary tel telephone text time timestamp type unit url value
    venue website year zip"""
)
# Those of them that name the rows of a lookup table, which has no other text.
DESCRIPTION_NOUNS = _words("desc descr description")
# Those of them that name no row otherwise, even in a table of that name.
PROSE_NOUNS = _words("address comment date desc description detail email note text url")
