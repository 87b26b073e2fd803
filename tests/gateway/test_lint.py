

@pytest.mark.parametrize("padding", ["", "a", "aa"])
def test_a_finding_ends_on_a_whole_character(padding):
    text = f"[[reply_to:{padding}{'字' * 300}]]"
    (in_str,), (in_bytes,) = lint(text), lint(text.encode())
    assert in_str.reason == "broken_tag"
    assert text[: in_str.end].encode() == text.encode()[: in_bytes.end]
