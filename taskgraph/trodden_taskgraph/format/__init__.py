"""The released task format. Add fields only with defaults: ids are hashes of what is not a default."""
