"""Tasks as tests: files in a repository, which are imported and run a folder at a time."""
