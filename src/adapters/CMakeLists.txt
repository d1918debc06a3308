# Annotation APIs are built into the probe, which saves a call between libraries on each event.
# Device runtimes get a plug-in each, loaded by the runtime itself.
weft_expose_headers(weft-probe PRIVATE adapters)

add_subdirectory(common)
add_subdirectory(cuda)
add_subdirectory(nvtx)
add_subdirectory(opencl)
add_subdirectory(python)
add_subdirectory(roctx)
