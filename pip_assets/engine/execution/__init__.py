"""Computes out-of-date nodes on a pool of workers, and commits their receipts."""
