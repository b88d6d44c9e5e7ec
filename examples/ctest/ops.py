ALLOWED_VALUES = {"op": None, "backend": ["cpu", "cuda", "vulkan"]}
NAME_PATTERNS = [r"^check_(?P<backend>[a-z]+)_(?P<op>\w+)$"]
