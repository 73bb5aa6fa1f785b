import msgspec
import numpy as np
import pytest

from stolp_core.credit.points import PointsScale
from stolp_core.credit.policy import Policy, ReasonText
from stolp_core.errors import InputError

POINTS = np.array([559, 560, 599, 600])


def test_a_score_at_a_cut_off_gets_the_better_decision():
    assert Policy(600, 560).decide(POINTS) == ["decline", "refer", "refer", "approve"]


@pytest.mark.parametrize("policy", [Policy(approve_at=599), Policy(decline_below=599)])
def test_one_cut_off_refers_nobody(policy):
    assert policy.decide(POINTS) == ["decline", "decline", "approve", "approve"]


def test_no_cut_off_decides_nothing():
    assert Policy().decide(POINTS) is None


def test_a_policy_survives_json():
    policy = Policy(600, 560, PointsScale(pdo=40), {"income": ReasonText("R1", "Low income")})
    assert msgspec.json.decode(msgspec.json.encode(policy), type=Policy) == policy


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"approve_at": 560, "decline_below": 600}, "decline_below"),
        ({"approve_at": float("nan")}, "approve_at"),
        ({"points": PointsScale(pdo=0)}, "points.pdo"),
        ({"points": PointsScale(base_goods_per_bad=-1)}, "points.base_goods_per_bad"),
        ({"reasons": {"income": ReasonText(text=" ")}}, "reasons.income.text"),
        ({"reasons": {"income": ReasonText(code="x" * 65)}}, "reasons.income.code"),
    ],
)
def test_a_senseless_policy_is_refused_by_field(fields, field):
    with pytest.raises(InputError) as refusal:
        Policy(**fields)
    assert [fault.field for fault in refusal.value.faults] == [field]
