"""What a run may send, and where its secrets may go."""
