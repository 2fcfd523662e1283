"""What tasks have done and are due to do: runs, batches, checks and schedules."""
