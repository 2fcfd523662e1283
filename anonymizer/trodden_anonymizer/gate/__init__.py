"""The one gate through which page data leaves a machine."""
