"""What can be told about a delivery without showing anybody's record."""
