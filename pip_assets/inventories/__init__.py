"""The inventories and the validation report, with their schemas and invariants, and the run log."""
