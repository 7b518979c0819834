from contextlib import closing

import pytest

from pumice.database import open_database, transaction
from pumice.search.index import SCHEMA, SearchIndex


@pytest.fixture
def db(tmp_path):
    with closing(open_database(tmp_path / "index.db", SCHEMA)) as connection:
        yield connection


@pytest.fixture
def indexed(db):
    """Return a function that puts documents into this test's index and returns the index."""

    def put(*documents):
        with transaction(db):
            SearchIndex(db).put(documents)
        return SearchIndex(db)

    return put
