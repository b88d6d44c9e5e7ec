"""A toy in place of an inference engine, so that the example's tests run anywhere."""


def generate(model, prompt, *, tokens=4, **options):
    """Continue a prompt. Like a real engine's, its options change the speed and never the result."""
    return [(len(model) + len(prompt) + step) % 7 for step in range(tokens)]
