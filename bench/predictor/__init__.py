"""Makes examples in real browsers, and scores the predictor on sites that it has not seen."""
