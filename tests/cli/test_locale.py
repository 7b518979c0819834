ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_a_note_can_be_named_in_any_script_under_an_ascii_locale(pumice_process):
    saved = pumice_process.json("remember", "缓存 is cleared at the café.", env=ASCII)

    [hit] = pumice_process.json("recall", "缓存", env=ASCII)["results"]

    assert (hit["body"], "缓存" in saved["path"]) == ("缓存 is cleared at the café.", True)
