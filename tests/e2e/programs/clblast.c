/* Ten dot products through CLBlast, which takes two kernels for each. */
#include "testing.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

int main(void) {
  enum { kSize = 16 };
  cl_platform_id platform;
  cl_device_id device;
  cl_mem matrices[3];
  static float zeros[kSize * kSize];
  CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  for (int i = 0; i < 3; ++i) {
    matrices[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  }
  for (int round = 0; round < 10; ++round) {
    WEFT_BEGIN("round");
    CHECK(CLBlastSdot(kSize, matrices[2], 0, matrices[0], 0, 1, matrices[1], 0, 1, &queue, NULL) ==
          CLBlastSuccess);
    CHECK(clFinish(queue) == CL_SUCCESS);
    WEFT_END();
  }
  return 0;
}
