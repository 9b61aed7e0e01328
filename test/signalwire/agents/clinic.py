"""A clinic's desk, with steps, a gathering step and a second context."""

from signalwire import AgentBase, FunctionResult

agent = AgentBase(name="clinic")
agent.prompt_add_section("Role", "You answer the phone for ${clinic}.")
agent.set_global_data({"clinic": "Elm Clinic"})

contexts = agent.define_contexts()
desk = contexts.add_context("default")
intake = desk.add_step("intake").set_text("Take the details.")
intake.set_gather_info(output_key="patient", completion_action="next_step")
intake.add_gather_question("name", "What is your name?", confirm=True)
intake.add_gather_question("age", "How old are you?", type="integer")
desk.add_step("booking").set_text("Book a visit for ${patient.name}.").set_functions(["book"]).set_valid_steps([])
desk.add_step("closing").set_text("Ask if there is more.").set_functions("none").set_valid_contexts(["billing"])

billing = contexts.add_context("billing").set_isolated(True)
billing.add_step("balance").set_text("Talk about the bill.").set_functions(["balance"])


def book(args, raw_data):
    patient = raw_data["global_data"]["patient"]
    return FunctionResult(f"Booked {patient['name']}, {patient['age'] + 1} next year.").swml_change_step("closing")


agent.define_tool(name="book", description="Book the visit", parameters={}, handler=book)
agent.define_tool(
    name="balance", description="Read the balance", parameters={}, handler=lambda args, raw: FunctionResult("It is $20.")
)
