from pathlib import Path


def test_the_demo_tells_the_story_and_leaves_only_its_report(project, home, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    demo = project.json("demo", env={"TMPDIR": str(temporary)})
    said = [line["text"] for line in demo["lines"] if line["speaker"] == "handrail"]
    edit, push, early, done, packet = said
    assert "tests/test_price.py" in edit
    assert "push" in push
    assert "39.97 != 39.98" in early
    assert "complete" in done
    assert "Totals are a cent short" in packet
    assert list(home.iterdir()) == []
    assert list(temporary.iterdir()) == [Path(demo["report"])]
    page = Path(demo["report"]).read_text()
    assert "failed at first, passed at last" in page
    assert "How is a total brought to whole cents?" in page
