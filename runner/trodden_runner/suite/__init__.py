"""Tasks as tests: files in a repository, which are brought in and run by the folder."""
