"""The types that pass between readers, rules and counting."""
