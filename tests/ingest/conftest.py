import pytest

from hoptrail.ingest.staging.database import open_staging


@pytest.fixture
def staging(tmp_path_factory):
    with open_staging(tmp_path_factory.mktemp("staging")) as opened:
        yield opened
