"""The driver through ctypes, for the small programs that the tests record. Errors are returned."""

import ctypes
import threading

library = ctypes.CDLL("libcuda.so.1")
NON_BLOCKING = 1
PER_THREAD_STREAM = 2


def call(name, *arguments):
    words = [ctypes.c_uint64(word) if isinstance(word, int) else word for word in arguments]
    return getattr(library, name)(*words)


def make(name, *arguments):
    """What the call stores through its first argument: 0 if it fails."""
    handle = ctypes.c_uint64()
    call(name, ctypes.byref(handle), *arguments)
    return handle.value


def use(gpu=0):
    call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", gpu))


def start():
    call("cuInit", 0)
    use()


def kernel(name):
    name = name.encode() if isinstance(name, str) else name
    return make("cuModuleGetFunction", make("cuModuleLoadData", b"image"), name)


def launch(what, stream=0, block=32, grid=1):
    handle = what if isinstance(what, int) else kernel(what)
    return call("cuLaunchKernel", handle, grid, 1, 1, block, 1, 1, 0, stream, 0, 0)


def sync(stream=None):
    return call("cuCtxSynchronize") if stream is None else call("cuStreamSynchronize", stream)


def stream(flags=NON_BLOCKING):
    return make("cuStreamCreate", flags)


def record(stream, event=None):
    event = event or make("cuEventCreate", 0)
    call("cuEventRecord", event, stream)
    return event


def allocate(size):
    return make("cuMemAlloc_v2", size)


def copy_back(address):
    return call("cuMemcpyDtoH_v2", ctypes.create_string_buffer(8), address, 8)


def in_thread(work, gpu=0):
    """Runs `work` to its end on a new thread."""
    thread = threading.Thread(target=lambda: (use(gpu), work()))
    thread.start()
    thread.join()
