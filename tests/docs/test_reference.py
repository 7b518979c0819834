import runpy
from pathlib import Path


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate.py"))

    page = script["PAGE"].read_text(encoding="utf-8")

    assert page == script["reference"](), "Run `python docs/generate.py`."
