// Never run. Tests generate mappings of it, and samples in its zeroed data.
char plugin_table[1 << 16];
