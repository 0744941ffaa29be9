from pip_assets_tests.support.world_builder import survey_id


def test_a_failed_survey_leaves_its_country_and_the_totals_stale_and_unchanged(world):
    world.run()
    poor, name = world.metadata("totals")["poor"], survey_id("XAA", 2016)
    world.builder.set_cpi(name, "1.O")
    world.run()
    assert {("lineup", "XAA"), ("totals", None)} <= world.stale()
    assert ("lineup", "XAB") not in world.stale()
    assert world.metadata("totals")["poor"] == poor
    assert name in world.metadata("totals")["stale_because"]

    world.builder.set_cpi(name, 1.0)
    world.run()
    assert (world.stale(), world.metadata("totals")["poor"]) == (set(), poor)
