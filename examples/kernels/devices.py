"""Probes. Real ones would ask the driver; these read DEVICES, such as DEVICES=cuda,cudnn."""

import os


def _present(name):
    return name in os.environ.get("DEVICES", "").split(",")


def has_cuda():
    return _present("cuda")


def has_cudnn():
    return _present("cudnn")


def has_rocm():
    return _present("rocm")
