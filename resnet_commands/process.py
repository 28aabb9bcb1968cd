"""Make the process ours, which a library must not do: logs, threads, the allocator and imports."""

import ctypes
import gc
import logging
import multiprocessing
import os
import platform
import signal
import sys
from pathlib import Path

from resnet_core.choices import MAX_PIXELS
from resnet_core.errors import BadInput

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h


def set_up() -> None:
    """Call this before NumPy, OpenCV and TensorFlow are imported."""
    os.environ.update(
        TF_CPP_MIN_LOG_LEVEL="3",
        # Otherwise the first session of a process fixes the thread count of all later ones.
        TF_OVERRIDE_GLOBAL_THREADPOOL="true",
        OPENBLAS_NUM_THREADS="1",  # NumPy's threads would compete with TensorFlow's
        OPENCV_FOR_THREADS_NUM="1",  # each picture gets a thread of its own instead
        OPENCV_LOG_LEVEL="OFF",
        OPENCV_IO_MAX_IMAGE_PIXELS=str(MAX_PIXELS),  # checked on the header, before decoding
    )
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    if platform.libc_ver()[0] == "glibc":
        # By default glibc hands each large tensor back to the kernel, and every step then
        # pays for the same page faults again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 256 << 20)
        mallopt(M_ARENA_MAX, 1)  # or each thread hoards freed memory of its own


def import_tensorflow() -> None:
    """Import TensorFlow without the packages that it would load in vain."""
    require_avx()
    if "_distutils_hack" in sys.modules:  # or importing distutils loads all of setuptools
        sys.modules["_distutils_hack"].remove_shim()
    unused = [name for name in ("pandas", "requests", "scipy") if name not in sys.modules]
    gc.disable()  # searching TensorFlow's objects for garbage takes a quarter of the import
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    try:
        import tensorflow  # noqa: F401
        import tf_slim  # noqa: F401
    finally:
        for name in unused:
            del sys.modules[name]
        gc.freeze()
        gc.enable()


def require_avx() -> None:
    """Without AVX, importing TensorFlow kills the process. In doubt, let another process try."""
    if _claims_avx():
        return
    trial = multiprocessing.get_context("fork").Process(target=_try_tensorflow)
    trial.start()
    trial.join()
    if trial.exitcode in (-signal.SIGILL, -signal.SIGABRT):
        raise BadInput(
            "TensorFlow 1.15 needs an x86-64 CPU with AVX, which this one lacks. Use another "
            "machine, or turn AVX on in the virtual machine or emulator. On Apple Silicon, turning "
            "Rosetta off in Docker Desktop's settings may help; that is untried."
        )


def _try_tensorflow() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    import tensorflow  # noqa: F401


def _claims_avx() -> bool:
    """Under emulation this file describes the ARM host, which claims none."""
    cpuinfo = Path("/proc/cpuinfo")
    return cpuinfo.exists() and "avx" in cpuinfo.read_text().split()
