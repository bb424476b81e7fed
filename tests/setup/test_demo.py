def test_the_demo_tells_the_story_and_leaves_home_alone(project, home):
    said = [line["text"] for line in project.json("demo")["lines"] if line["speaker"] == "handrail"]
    edit, push, early, done, packet = said
    assert "tests/test_price.py" in edit
    assert "push" in push
    assert "3.44 != 3.45" in early
    assert "complete" in done
    assert "Totals are a cent short" in packet
    assert list(home.iterdir()) == []
