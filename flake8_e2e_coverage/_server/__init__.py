"""The language server. Only protocol.py knows the protocol; the rest works on text and offsets."""
