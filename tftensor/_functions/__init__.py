"""The functions of the `tftensor` namespace, one module for each family."""
