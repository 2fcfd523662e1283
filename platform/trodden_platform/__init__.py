"""The servers: the hub that people share tasks through."""
