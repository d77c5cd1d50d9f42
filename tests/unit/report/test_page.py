"""The page, read as a browser would parse it."""

import subprocess
import sys
from html.parser import HTMLParser

import pytest

from rltask import UserError
from rltask.view.report.page import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self._words = [], [], []
        self.feed(path.read_text())
        self.text = " ".join(self._words)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self._words += data.split()


def test_the_command_needs_no_simulator_and_keeps_names_as_text(make_run, evaluation, log, tmp_path):
    names = {"cause": "<script>1<script>", "stage": "<iframe src=x>", "entity": "$x^$ <video>"}
    for seed in (1, 2):
        log(make_run(f"<marquee>{seed}", evaluation(**names), seed=seed, task="<blink>"), 1, {0: 0.1, 1: seed / 2})
    arguments = ["-X", "importtime", "-m", "rltask", "report", tmp_path / "runs"]
    result = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"torch", "ovphysx", "warp"} & {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    page = Page(tmp_path / "report.html")
    assert not {"script", "iframe", "video", "marquee", "blink"} & set(page.tags)
    assert all(name in page.text for name in (*names.values(), "<marquee>2", "<blink>"))
    assert "62.5% accepted success 95% interval 0.0% to 100.0%. The mean of 2 runs" in page.text
    assert "30 of 80 episodes failed" in page.text
    assert page.tags.count("svg") == 4 and all(address.startswith(("#", "data:")) for address in page.addresses)
    assert str(tmp_path) not in page.text


def test_runs_of_every_kind_share_a_page(make_run, evaluation, tmp_path):
    (make_run("begun", task="Begun-v0") / "model_1.pt").unlink()
    (make_run("older", evaluation(), task="Older-v0") / "episodes.json").unlink()
    make_run("python", evaluation(has_success=False), task="Python-v0", fingerprint=None)
    make_run("python_goal", evaluation(1), task="PythonGoal-v0", fingerprint=None)
    assert write_report([tmp_path / "runs"], tmp_path / "a.html", 0) == 4
    text = Page(tmp_path / "a.html").text
    for expected in (
        "unfinished: 0 of",
        "no checkpoint yet",
        "62.5% accepted",
        "hold no episodes",
        "measures no success",
    ):
        assert expected in text
    assert "1 of 1 episode failed" in text


def test_mistakes_are_refused_and_nothing_is_written(make_run, evaluation, tmp_path):
    run, out = make_run("a", evaluation()), tmp_path / "a.html"
    (tmp_path / "empty").mkdir()
    (make_run("b", evaluation()) / "episodes.json").write_text("{")
    for path, message in (
        ("missing", "not a folder"),
        ("empty", "no run.json"),
        ("runs/b", "episodes.json is damaged"),
    ):
        with pytest.raises(UserError, match=message):
            write_report([run, tmp_path / path], out, 0)
    with pytest.raises(UserError, match=r"(?s)not loaded: mine.*--episodes 0"):
        write_report([make_run("c", user_terms=["mine"])], out, 5)
    assert not out.exists()
    out.write_text("kept")
    with pytest.raises(UserError, match="--force"):
        write_report([run], out, 0)
    assert out.read_text() == "kept"
