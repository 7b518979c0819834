from contextlib import closing
from itertools import islice

import pytest

from pumice.database import open_database, transaction
from pumice.search import engine
from pumice.search.index import SCHEMA, Filter, SearchIndex


class Searchable(SearchIndex):
    def rank(self, query, where=None, limit=50, gate=engine.Gate.SEARCH):
        return list(islice(engine.ranked([self], query, where or Filter(), gate, limit), limit))

    def similar(self, document):
        return engine.similar(self, document)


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
        return Searchable(db)

    return put
