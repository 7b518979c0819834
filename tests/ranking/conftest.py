from contextlib import closing
from itertools import islice

import pytest

from pumice.ranking import engine
from pumice.ranking.index import SCHEMA, Filter, SearchIndex
from pumice.system.database import open_database, transaction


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
