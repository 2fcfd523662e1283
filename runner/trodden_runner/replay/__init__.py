"""Replays a stored task: the step loop, the stages of a stored step, and the plug-ins that follow a run."""
