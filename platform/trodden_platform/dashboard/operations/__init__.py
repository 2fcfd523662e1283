"""What each kind of activity does, and the outcome that it shows when it ends."""
