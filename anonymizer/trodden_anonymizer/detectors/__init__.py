"""Each module finds one kind of personal or secret text."""
