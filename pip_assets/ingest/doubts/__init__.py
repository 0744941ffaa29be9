"""The questions that move a figure, and that neither a delivery nor its dataset file settles."""
