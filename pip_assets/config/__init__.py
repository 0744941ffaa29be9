"""The keys of pip-assets.yml and of dataset files: reading, checking and editing them."""
