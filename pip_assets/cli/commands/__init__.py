"""Each command's arguments. A command calls `Workspace`, and prints the result."""
