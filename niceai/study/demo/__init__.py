"""A finished study of drawn polyps and simulated readers, to try every page on."""
