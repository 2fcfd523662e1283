"""Records a window: a person's actions, a video, or a Playwright trace."""
