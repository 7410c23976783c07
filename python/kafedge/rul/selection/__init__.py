"""Cross-validation: choosing a recipe, and testing the whole of training."""
