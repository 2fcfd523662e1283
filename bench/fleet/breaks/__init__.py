"""Real breaks: tasks that a lone runner cannot do on a newer release without a person."""
