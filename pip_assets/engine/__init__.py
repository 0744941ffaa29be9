"""Plans and runs any list of steps, and reports what they built."""
