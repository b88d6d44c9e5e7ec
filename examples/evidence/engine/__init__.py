"""A toy in place of an inference engine, so that the example's tests run anywhere."""


def generate(prompt, **options):
    return prompt.split()
