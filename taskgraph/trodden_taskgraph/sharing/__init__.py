"""What is checked about a task or a repair that passes between people."""
