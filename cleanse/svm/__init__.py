"""Support vector machines on one solver: arrays in, arrays out."""
