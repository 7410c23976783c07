"""From the columns of tables to a fleet: roles, order, lives, age and truth."""
