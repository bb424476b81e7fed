from handrail.harnesses.adapter import Adapter, describe_tool, standard_event


class WrenAdapter(Adapter):
    def parse(self, kind, payload):
        event = standard_event(kind, "wren", payload)
        describe_tool(event, "shell", {"command": payload["line"]})
        return event

    def shell_call(self, session, cwd, command):
        return {"session_id": session, "cwd": cwd, "line": command}

    def encode(self, event, verdict):
        return {"veto": verdict.deny}


ADAPTER = WrenAdapter()
