"""The experience encoder: a picture, the actions and the page's tree, in one small network."""
