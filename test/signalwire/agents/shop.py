"""A shop's line, with toggled functions, a DataMap, a native function and call verbs. BACKEND serves its stock."""

import os

from signalwire import AgentBase, DataMap, FunctionResult

agent = AgentBase(name="shop", record_call=True)
agent.prompt_add_section("Role", "You help the shop's customers.")
agent.set_native_functions(["check_time"])
agent.add_post_answer_verb("play", {"url": "say:This call is recorded."})


def tool(name, handler, **fields):
    agent.define_tool(name=name, description=f"Runs {name}", parameters={}, handler=handler, **fields)


def sign_in(args, raw_data):
    toggles = [{"function": "refund", "active": True}, {"function": "sign_in", "active": False}]
    return FunctionResult("Signed in.").toggle_functions(toggles).set_metadata({"account": "A-7"})


def refund(args, raw_data):
    result = FunctionResult(f"Refunded to {raw_data['meta_data']['account']}.")
    return result.send_sms(to_number="+15550100", from_number="+15550199", body="Your refund is on its way.")


def start_over(args, raw_data):
    return FunctionResult("Passing you on.").swml_transfer(agent.get_full_url(include_auth=True), "Welcome back.")


tool("sign_in", sign_in)
tool("refund", refund, active=False)
tool("start_over", start_over)
tool("goodbye", lambda args, raw_data: FunctionResult("Say goodbye.", post_process=True).hangup())

stock = (
    DataMap("stock")
    .description("List the branches that have an item")
    .parameter("item", "string", "The item", required=True)
    .expression("${args.item}", r"^gift ?card$", FunctionResult("Gift cards are always in stock."))
    .webhook("GET", os.environ["BACKEND"] + "/stock?item=${enc:args.item}", headers={"X-Api-Key": "stock-key-0123"})
    .foreach({"input_key": "branches", "output_key": "list", "max": 2, "append": "${this.name}: ${this.count}. "})
    .output(FunctionResult("${input.args.item} - ${list}"))
    .error_keys(["error"])
    .fallback_output(FunctionResult("The stock list is down."))
)
agent.register_swaig_function(stock.to_swaig_function())
