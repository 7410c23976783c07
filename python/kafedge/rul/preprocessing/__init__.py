"""From raw columns to cleaned sensors on one scale."""
