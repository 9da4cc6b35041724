"""Working with other array libraries."""
