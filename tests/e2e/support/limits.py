import resource


def limited(kind, value):
    """Popen's options for a command under a resource limit that it can't raise."""
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}
