"""Outputs never replace what they were not told to."""

import pytest

from rltask import UserError
from rltask.files import replacing


def test_a_file_that_appears_meanwhile_stays_and_the_result_is_kept_beside_it(tmp_path):
    path = tmp_path / "table.csv"
    with pytest.raises(UserError, match="appeared while this command ran"), replacing(path, force=False) as partial:
        partial.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["ours", "theirs"]
