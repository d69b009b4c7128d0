"""Tables and foreign keys read as people say them."""

import pytest

from hoptrail.ingest.mapping import words
from hoptrail.ingest.staging.tables import ForeignKey, StagedColumn, StagedTable


def table(name, **targets):
    made = {target: StagedTable(target, None, [StagedColumn("id")]) for target in targets.values()}
    own = StagedTable(name, None, [StagedColumn(heading) for heading in targets])
    for column in own.columns:
        target = made[targets[column.name]]
        own.foreign_keys.append(ForeignKey((column,), target, tuple(target.columns), "declared"))
    return own


@pytest.mark.parametrize(
    ("name", "one"),
    [
        *(("tblInvoiceLines", "invoice line"), ("Categories", "category"), ("movies", "movie")),
        *(("addresses", "address"), ("status", "status"), ("people", "person"), ("", "")),
    ],
)
def test_one_row_is_called_by_its_tables_singular(name, one):
    assert words.singular(words.type_words(name)) == one


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        *(("SupportRepId", "support rep"), ("id_boss", "boss"), ("ID", "employee")),
        *(("employeeid", "employee"), ("paid", "paid"), ("ReportsTo", "reports to")),
    ],
)
def test_a_link_reads_without_its_id(heading, expected):
    assert words.link_words(table("t", **{heading: "Employees"}).foreign_keys[0]) == expected


@pytest.mark.parametrize(
    ("junction", "start", "expected"),
    [
        (table("playlist_tracks", track_id="tracks", list_id="playlists"), "list_id", "track"),
        (table("playlisttrack", playlistid="playlist", trackid="track"), "playlistid", "track"),
        (table("film_actor_map", film_id="film", actor_id="actor"), "film_id", "actor"),
        (table("singer_in_concert", c="concert", s="singer"), "s", "in concert"),
        (table("Has_Pet", PetID="Pets", StuID="Student"), "StuID", "has pet"),
        (table("user_follows", follower="users", followed="users"), "follower", "follows"),
    ],
)
def test_a_junction_reads_from_the_table_that_it_names_first(junction, start, expected):
    first, _, reading = words.junction_words(junction)
    assert (first.columns[0].name, reading) == (start, expected)
