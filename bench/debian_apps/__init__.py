"""WordPress and Redmine from Debian's packages, driven through the command line and judged by their databases."""
