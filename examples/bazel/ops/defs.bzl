"""A test rule that needs no toolchain, and a macro that adds a tag."""

def _op_test(ctx):
    ctx.actions.write(ctx.outputs.executable, "#!/bin/sh\n", is_executable = True)

op_test = rule(implementation = _op_test, test = True)

def internal_op_test(name, tags = []):
    op_test(name = name, tags = tags + ["no_oss"])
