"""From cleaned sensors to the input of a kernel."""
