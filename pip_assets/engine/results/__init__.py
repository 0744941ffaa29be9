"""What runs leave behind: current outputs, inventories, logs and their checks."""
