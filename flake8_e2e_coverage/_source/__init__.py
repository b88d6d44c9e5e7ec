"""One file's syntax, the store of files, and the module finder. No values and no taxonomy."""
