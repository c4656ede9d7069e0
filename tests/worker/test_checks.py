from mutascope_amplify.checks import Seen, steady

MOMENT = "test_it", "{}", 0


def sightings(*expressions):
    return {MOMENT: {(0, it): Seen(0, "", {"True"}) for it in expressions}}


def test_no_member_is_steady_where_the_members_move_with_the_clock():
    now = sightings("2029 in years", "2031 in years", '"a in b" in words')
    later = sightings("2031 in years", "2033 in years", '"a in b" in words')
    assert list(steady(now, later)[MOMENT]) == [(0, '"a in b" in words')]
