"""The whole story on a bundled site: teach a task, redesign the site, watch the repair."""
