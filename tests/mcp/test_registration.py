import json
import tomllib

THEIRS = {
    ".mcp.json": '{\n  "mcpServers": {\n    "db": {"command": "db"}\n  }\n}\n',
    "opencode.jsonc": '{\r\n  // mine\r\n  "theme": "dark"\r\n}\r\n',
    ".codex/config.toml": '# mine\nmodel = "small"\n',
}


def test_it_is_added_beside_the_users_settings_and_removed_byte_for_byte(project):
    project.commit(THEIRS)
    init = ("init", "--harness", "claude", "--harness", "codex", "--harness", "opencode")
    project.run(*init, "--yes")
    assert {name: project.read(name) for name in THEIRS} == THEIRS

    project.run(*init, "--mcp", "--yes")

    assert list(json.loads(project.read(".mcp.json"))["mcpServers"]) == ["db", "handrail"]
    codex = tomllib.loads(project.read(".codex/config.toml"))
    assert (codex["model"], codex["mcp_servers"]["handrail"]["args"]) == ("small", ["mcp"])
    assert '"handrail"' in project.read("opencode.jsonc")
    assert project.json(*init, "--mcp")["files"] == []
    project.run("uninstall", "--yes")
    assert {name: project.read(name) for name in THEIRS} == THEIRS


def test_a_server_of_the_same_name_is_left_alone(project):
    theirs = '{"mcpServers": {"handrail": {"command": "other"}}}'
    project.write({".mcp.json": theirs})

    reply = project.json("init", "--harness", "claude", "--mcp", "--yes")
    project.run("uninstall", "--yes")

    assert [file["path"] for file in reply["notWritten"]] == [".mcp.json"]
    assert project.read(".mcp.json") == theirs
