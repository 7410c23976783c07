"""From histories to labelled, weighted examples."""
