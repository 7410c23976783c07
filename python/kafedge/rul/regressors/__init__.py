"""From examples to the weights of a filter."""
