import pytest
from ingest.keys.guessed import guess, guess_staged, stage

from hoptrail.ingest.keys.decisions import Given


def table(header):
    """Return a table of two rows, with numbers in its first column and words in the others."""
    width = header.count(",")
    return f"{header} / 1{',Some words' * width} / 2{',Other words' * width}"


@pytest.mark.parametrize(
    ("name", "header", "expected"),
    [
        ("albums", "id,genre,title", "title"),
        ("Products", "ProductID,BrandName,ProductName", "ProductName"),
        ("singer", "id,Song_Name,Name", "Name"),
        ("songs", "id,Singer_Name,Song_Name", "Song_Name"),
        ("Department", "DNO,Division,DName", "DName"),
        ("countries", "id,capital,Country", "Country"),
        ("Employee", "id,LastName,FirstName,Title", "FirstName+LastName"),
        ("Student", "StuID,LName,Fname", "Fname+LName"),
        ("EMPLOYEE", "EMP_NUM,EMP_LNAME,EMP_FNAME", "EMP_FNAME+EMP_LNAME"),
        ("drivers", "id,forename,surname", "forename+surname"),
        ("Customer", "id,FirstName,LastName,Company", "FirstName+LastName"),
        ("Suppliers", "id,ContactName,ContactTitle,CompanyName", "CompanyName"),
        ("clients", "id,contact_first_name,contact_last_name,company_name", "company_name"),
        ("users", "id,email,username", "username"),
        ("villes", "id,nom,pays", "nom"),
        ("employees", "id,title", ""),
        ("Orders", "OrderID,ShipName,ShipAddress", ""),
        ("invoices", "id,first_name,last_name", ""),
        ("shops", "id,address,manager_name", ""),
        ("roles", "id,description", "description"),
        ("Regions", "RegionID,RegionDescription", "RegionDescription"),
        ("roles", "id,description,name", "name"),
        ("faults", "id,status,description", ""),
        ("payments", "id,description", ""),
        ("parts", "id,part_code", ""),
    ],
)
def test_rows_are_named_as_a_person_would_name_them(staging, name, header, expected):
    assert guess(staging, {name: table(header)}).names == {name: expected}


def test_a_key_of_words_names_its_rows_but_a_code_or_a_date_does_not(staging):
    tables = {
        "gdp": "Country,total / Peru,5 / Chad,1",
        "grades": "mark,points / A1,5 / B2,4",
        "days": "day,visits / 2020-01-01,5 / 2020-01-02,4",
    }
    assert guess(staging, tables).names == {"gdp": "Country", "grades": "", "days": ""}


def test_a_foreign_key_or_a_mostly_empty_column_is_no_name(staging):
    tables = {
        "artists": "artist_name,born / Ann Lee,1990 / Bo Wu,1985",
        "files": "id,artist_name / 1,Ann Lee / 2,Bo Wu",
        "rooms": "id,name / 1,Hall / 2, / 3,",
    }
    assert guess(staging, tables).names == {"artists": "artist_name", "files": "", "rooms": ""}


def test_names_that_the_user_chose_are_kept(staging):
    text = table("id,name,kind")
    tables = [stage(staging, "a", text), stage(staging, "b", text, name="kind")]
    assert guess_staged(staging, tables, Given(names={tables[0]: ()})).names == {
        "a": "",
        "b": "kind",
    }


@pytest.mark.parametrize("second", ["Looks after the shop on weekdays and at night too", "Sells"])
def test_a_description_that_is_long_or_repeats_is_no_name(staging, second):
    got = guess(staging, {"roles": f"id,description / 1,Sells / 2,{second}"})
    assert got.names == {"roles": ""}


def test_the_description_of_a_connection_is_no_name(staging):
    tables = {
        "films": "id / 1 / 2",
        "people": "id / 1 / 2",
        "credits": "film_id,person_id,description / 1,2,Wrote it / 2,2,Shot it",
    }
    assert guess(staging, tables).names["credits"] == ""
