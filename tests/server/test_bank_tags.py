from serving import serving

MEMORIES = "/v1/default/banks/support/memories"


def test_the_same_text_under_two_tags_keeps_each_ones_context_to_itself():
    items = [
        {"content": "Likes tea.", "tags": [name], "context": f"Chat with {name}"}
        for name in ("ann", "bob")
    ]
    with serving() as server:
        for item in (*items, items[0]):
            assert server.request("POST", MEMORIES, {"items": [item]}).status == 200

        for item in items:
            question = {"query": "tea", "tags": item["tags"], "tags_match": "any_strict"}
            [hit] = server.request("POST", f"{MEMORIES}/recall", question).json["results"]
            assert (hit["tags"], hit["context"]) == (item["tags"], item["context"])
        assert len(server.request("GET", f"{MEMORIES}/list").json["items"]) == 2
