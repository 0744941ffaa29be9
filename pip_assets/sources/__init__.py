"""Where surveys come from: Datalibweb or a folder."""
