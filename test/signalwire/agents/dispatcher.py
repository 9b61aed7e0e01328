"""A van dispatcher. The quote takes no arguments: it prices the trip that an earlier tool verified."""

import json

from signalwire import AgentBase, FunctionResult

KILOMETRES = {"harbour": 0, "market": 4, "station": 11}

agent = AgentBase(name="vans")
agent.add_language("English", "en-US", "deepgram.aura-2-andromeda-en")
agent.prompt_add_section("Role", "You dispatch vans.", bullets=["Check the trip, then quote it."])
agent.set_post_prompt("Give the outcome as JSON.")


def check_trip(args, raw_data):
    unknown = [place for place in (args["start"], args["end"]) if place not in KILOMETRES]
    if unknown:
        return FunctionResult(f"We do not serve {unknown[0]}.")
    return FunctionResult("The trip is served.").update_global_data({"trip": [args["start"], args["end"]]})


def quote(args, raw_data):
    trip = raw_data.get("global_data", {}).get("trip")
    if not trip:
        return FunctionResult("Check the trip first.")
    distance = abs(KILOMETRES[trip[0]] - KILOMETRES[trip[1]])
    return FunctionResult(f"The price is ${12 + 2.4 * distance:.2f}.")


place = {"type": "string", "description": "A place in town"}
agent.define_tool(
    name="check_trip",
    description="Check that both places are served",
    parameters={"type": "object", "properties": {"start": place, "end": place}, "required": ["start", "end"]},
    handler=check_trip,
    fillers={"en-US": ["Let me look at the map."]},
)
agent.define_tool(name="quote", description="Price the checked trip", parameters={}, handler=quote)


def print_summary(summary, raw_data=None):
    print("summary=" + json.dumps({"summary": summary, "report": raw_data}))


agent.on_summary = print_summary
