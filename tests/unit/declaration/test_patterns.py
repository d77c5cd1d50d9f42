"""Name patterns match as ``re`` does, unless that could take too long."""

import re

import pytest

from rltask import UserError
from rltask.declaration.patterns import match_names

NAMES = ["shoulder_lift_joint", "left_inner_finger_pad_joint", "right_hand_index_finger_distal_phalanx_flexion_joint_0"]


@pytest.mark.parametrize(
    "pattern",
    [
        ".*",
        ".*.*.*",
        "(?!.*finger).*",
        ".*(?<=_[0-9])",
        ".*(left|right).*finger.*joint.*",
        r"(shoulder|elbow)(_\w+)*",
        "([a-z]+_)+?joint",
        "(?i)SHOULDER.{1,30}+",
        r".*(n)\1.*",
        "(l)?(?(1)eft.*|(?>sh).*)",
        "|".join([*(f"joint_{index}" for index in range(90)), NAMES[0]]),
    ],
)
def test_a_usual_pattern(pattern):
    assert match_names([pattern], NAMES, "joint") == [name for name in NAMES if re.fullmatch(pattern, name)]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"(\w|\w|.|.)+x|.*", "too many ways"),
        (".*(?<=(.|.|.){18}x)", "too many ways"),
        ("((a{100}){100}){100}", "too many ways"),
        # On this one `re` would never finish, and `regex` does.
        (".*" * 20 + "x", "no joint matches"),
        ("(){1000000000}", "too many ways"),
        ("a" * 1001, "over 1,000 characters"),
        ("a{99999999999}", "not a regular expression"),
        ("(" * 900, "not a regular expression"),
        ("(?a)(?u).*", "not a regular expression"),
    ],
    ids=lambda text: text[:24],
)
def test_a_pattern_that_is_refused(pattern, words):
    with pytest.raises(UserError, match=words):
        match_names([pattern], NAMES, "joint")
