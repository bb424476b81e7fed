from pathlib import Path


def test_the_demo_tells_the_story_and_leaves_only_its_report(project, home, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    demo = project.json("demo", env={"TMPDIR": str(temporary)})
    said = [line["text"] for line in demo["lines"] if line["speaker"] == "handrail"]
    claim, loss, rewound, edit, push, early, done, packet = said
    assert "1 failed" in claim
    assert "sent back" in claim
    assert "5 files deleted" in loss
    assert "Rewound 5 files" in rewound
    assert "tests/test_price.py" in edit
    assert "push" in push
    assert "39.97 != 39.98" in early
    assert "complete" in done
    readme = " ".join(Path(__file__).parents[2].joinpath("README.md").read_text("utf-8").split())
    assert [text for text in (loss, done) if text not in readme] == []
    assert "Totals are a cent short" in packet
    assert list(home.iterdir()) == []
    assert list(temporary.iterdir()) == [Path(demo["report"])]
    page = Path(demo["report"]).read_text()
    assert "failed at first, passed at last" in page
    assert "How is a total brought to whole cents?" in page
