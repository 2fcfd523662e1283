"""The agent, a scripted approver and a model of your choice, with and without workflow memory."""
