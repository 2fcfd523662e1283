"""A language model, fine-tuned to answer <ask_user> or <agent_continue>."""
