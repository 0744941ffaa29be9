from pip_assets_tests.support.own_survey import households


def test_identifying_columns_show_nothing_even_when_values_are_common(own):
    own.deliver(
        [row | {"HeadName": "Same Surname", "gps_lat": 12.25, "villageid": 4321} for row in households()]
    )
    page = own.explore().page.read_text("utf-8")
    assert (page.count("identifier, not shown"), page.count("personal, not shown")) == (2, 2)
    assert not any(value in page for value in ("Surname", "12.25", "4321"))


def test_a_name_or_telephone_number_is_never_proposed_as_a_key(own):
    own.deliver(
        [{"head_name": f"P{n}", "phone": 7000000 + n, "q1": f"Person {n}", "q2": f"A-{n}"} for n in range(70)]
    )
    assert own.explore().profile.tables[0].keys == [["q2"]]


def test_labels_stay_text_on_the_page(own):
    own.deliver([row | {"a|b": "<b>[x](http://127.0.0.1)"} for row in households()])
    page = own.explore().page.read_text("utf-8")
    assert r"| a\|b |" in page
    assert r"\<b\>\[x\](http\://127.0.0.1) (120)" in page
