"""The pages that `trodden ui` and a hub both show: templates, and what they are filled with."""
