# The search kernel in use: the fastest that the processor has, unless a test picks another.

cdef const rs_kernel *active_kernel = &rs_kernels[rs_kernel_count() - 1]


def kernel():
    return active_kernel.name.decode()


def kernels():
    return [rs_kernels[index].name.decode() for index in range(rs_kernel_count())]


def use_kernel(str name):
    global active_kernel
    if name not in kernels():
        raise ValueError(f"no kernel {name!r} here; choose one of {', '.join(kernels())}")
    active_kernel = &rs_kernels[<int>kernels().index(name)]
