"""Publishing, browsing and moderating tasks."""
