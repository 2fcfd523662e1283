"""Commands that run, schedule, watch and test tasks."""
