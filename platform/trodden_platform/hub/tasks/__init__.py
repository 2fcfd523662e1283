"""Who may see a task, and the indexes over tasks."""
