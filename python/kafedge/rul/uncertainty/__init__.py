"""From a prediction to a distribution of life, a status and a decision."""
