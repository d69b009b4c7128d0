import pytest

from hoptrail.ingest.staging.database import open_staging


@pytest.fixture(scope="module")
def staging():
    with open_staging(None) as staging:
        yield staging
