"""Runs tasks on a schedule. Unlike a watcher's checks, these runs send their commits."""
