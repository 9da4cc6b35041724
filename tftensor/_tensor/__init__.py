"""The Tensor class: a small base, and one mixin for each family of methods."""
