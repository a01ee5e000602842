"""A short soak, in which each habit, origin and kind of fault comes at least once."""

from tests.soak.checks import problems
from tests.soak.soak import Soak
from tests.soak.summary import summary


def test_a_short_soak(tmp_path):
    evidence = Soak(tmp_path.resolve(), seed=1, count=40).run()
    print(summary(evidence))
    assert not any(problems(evidence).values())
