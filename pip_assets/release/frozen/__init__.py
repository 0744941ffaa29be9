"""Reading and testing releases that have been frozen."""
